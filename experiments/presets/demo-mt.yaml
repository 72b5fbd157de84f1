# Chinese to English, on the travel phrases that ship in the package.
extends: fst
data: {layout: sample, source: zh, target: en}
