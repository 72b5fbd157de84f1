# The slides' Chinese-English system, on an IWSLT release. Set data.root; train.valid_weight=25 gives "w/06".
extends: fst
data: {layout: iwslt, source: zh, target: en}
