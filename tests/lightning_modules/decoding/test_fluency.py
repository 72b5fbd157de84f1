import math

import pytest

from lightning_modules.decoding.fluency import Fluency

END = 2


def test_oddness_is_low_for_the_styles_own_order():
    fluency = Fluency.learn([[[5, 6, 7, END]] * 500, [[7, 6, 5, END]] * 500], 10)
    # In context each token is all but certain. Alone, each of the four has a chance of 1/4.
    assert fluency.oddness([5, 6, 7, END], 0) == pytest.approx(-0.5 * 4 * math.log(4), abs=0.02)
    assert fluency.oddness([7, 6, 5, END], 1) == fluency.oddness([5, 6, 7, END], 0)
    assert fluency.oddness([7, 6, 5, END], 0) > 5
    assert all(math.isfinite(fluency.oddness(unseen, 0)) for unseen in ([END], [0, 9, END]))
