"""Discriminative translation with MaxEnt classifiers (Bangalore, Kanthak and Haffner 2006).

solver/                 the one trainer of one-vs-other L1 classifiers
sequential, bag         the slides' two models of lexical choice
punctuation/            the six-class inserter
word_classes, ordering  the slides' future work: more features, and a better model of word order
choose, decode          the two passes of the log-linear search
train, tuning/          the steps above in order, and the weights that give the best BLEU
system, models          a trained system and its files
"""
