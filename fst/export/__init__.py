"""The automata as OpenFst files and drawings."""
