"""Finite-state translation with joint probabilities (Bangalore, Kanthak and Haffner 2006).

In the order of the slides:

    text, spelling     raw text to tokens, and tokens to readable text
    align              word alignment in both directions
    bilanguage         aligned sentences as sequences of (source words, target words) tuples
    ngram, kneser_ney  back-off n-gram models, over tuples and over target words
    transducer         the tuple model as the transducer T
    permutations       the local, IBM and inverse IBM automata
    preferences        a model of word order, for the search to weigh
    search, nbest      the one compiled search
    decode             the slides' decoding formulas
    train, tune        the steps above in order, and the choice of weights and windows
    pieces             long lines as sentences
    system, store      a trained system and its files
    arpa, openfst      exchange with other toolkits
"""
