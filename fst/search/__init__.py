"""The one compiled search, and the automata that it composes on demand."""
