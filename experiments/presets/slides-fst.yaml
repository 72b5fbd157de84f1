# The slides' transducer: no lexical scores, and the n-best reordered by the language model.
extends: fst
decode: {reorder: target, lexical_weight: 0}
