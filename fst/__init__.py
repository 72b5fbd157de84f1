"""Finite-state translation with joint probabilities (Bangalore, Kanthak and Haffner 2006).

In the order of the slides:

    surface/       raw text to tokens, and tokens to readable text
    align          word alignment in both directions
    bilanguage     aligned sentences as sequences of (source words, target words) tuples
    transducer     the n-gram model of tuples as the transducer T
    permutations   the local, IBM and inverse IBM automata
    search/        the one compiled search
    decode         the slides' decoding formulas
    train, tune    the steps above in order, and the choice of weights and windows
    system, store  a trained system and its files
    export/        exchange with OpenFst
"""
