# The slides' sequential MaxEnt: the classifiers choose the words, and the language model alone orders them.
extends: seq-maxent
model: {word_classes: 1}
decode: {order_weight: 0, class_lm_weight: 0, lexical_weight: 0, empty_penalty: 0, repeat_penalty: 0}
