# The slides' bag-of-words MaxEnt: the language model alone orders the bag, and picks the words to delete.
extends: bow-maxent
model: {word_classes: 1}
decode: {class_lm_weight: 0}
