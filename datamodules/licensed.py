"""How to get the corpora that cannot be fetched. The Makefile reads this before anything is installed."""

GYAFC = (
    "GYAFC is licensed on request: follow https://github.com/raosudha89/GYAFC-corpus, then run "
    "`make train-em GYAFC=DIR` or pass data.root=DIR. Meanwhile, `make demo` trains on the sample in the "
    "package, and `restyle train style` on pairs of your own."
)
IWSLT = (
    "IWSLT's corpora come from the organisers (BTEC) and from wit3.fbk.eu (TED). Unpack one, then run "
    "`make train-iwslt IWSLT=DIR` or pass data.root=DIR. Meanwhile, `make demo-mt` trains on the sample in "
    "the package, and `restyle train fst` on pairs of your own."
)
