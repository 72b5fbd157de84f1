import numpy as np

from fst.decode import Candidates
from restyle_text.arrays import Ragged, offsets_of


def test_a_margin_is_measured_from_each_inputs_own_best():
    words = Ragged(np.arange(6), offsets_of(np.ones(6, int)))
    found = Candidates(np.array([0, 0, 0, 2, 2, 2]), np.array([3, 1, 3.5, 12, 20, 10]), words)
    assert found.within(2, found.cheapest(3)).tolist() == [1, 0, 5, 3]
