"""Style transfer (Chawla and Yang 2020): the generator, the discriminators and joint training."""

import os

# By default, OpenMP's idle threads spin for milliseconds, which makes a busy machine several times slower.
# This still bridges the gap between two products. It is read when torch is first imported.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")
