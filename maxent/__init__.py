"""Discriminative translation with MaxEnt classifiers (Bangalore, Kanthak and Haffner 2006).

features               bags of n-grams, as hashed keys
groups, newton, solver one L1 logistic regression
classifiers            the one trainer of one-vs-other classifiers
sequential, bag        the slides' two models of lexical choice
punctuation            the six-class inserter
word_classes, ordering the slides' future work: more features, and a better model of word order
choose, decode         the two passes of the log-linear search
train, tune, risk      the steps above in order, and the weights that give the best BLEU
system                 a trained system and its files
"""
