"""The samples that a working set of features cannot tell apart, merged into groups."""

from typing import NamedTuple

import numba
import numpy as np

from restyle_text.arrays import NONE, Ragged, allocating, kernel


class Design(NamedTuple):
    """What all the classes share."""

    rows: Ragged
    """Each sample's features."""
    columns: Ragged
    """Each feature's samples."""
    totals: np.ndarray
    """Each sample's weight, times C."""
    column_totals: np.ndarray


class Groups(NamedTuple):
    """The problem over the working set. Column 0 is the bias."""

    of_sample: np.ndarray
    columns: Ragged
    totals: np.ndarray
    positives: np.ndarray


@allocating
def merge(design: Design, working: np.ndarray, samples: np.ndarray, shares: np.ndarray) -> Groups:
    room = 1
    for feature in working[1:]:
        room += len(row(design.columns, feature))
    of_sample, scratch = np.zeros(len(design.totals), np.uint32), np.empty(room, np.int32)
    count = _split(design.columns, working, of_sample, scratch)
    columns = Ragged(np.empty(room + count, np.uint32), np.zeros(len(working) + 1, np.int64))
    groups = Groups(of_sample, columns, np.zeros(count), np.zeros(count))
    _list_groups(design.columns, working, groups, scratch)
    for sample in range(len(of_sample)):
        groups.totals[of_sample[sample]] += design.totals[sample]
    for index, sample in enumerate(samples):
        groups.positives[of_sample[sample]] += shares[index] * design.totals[sample]
    return groups


# Compiled as a part of its caller, so that it needs no reference count of its own.
@numba.njit(inline="always")
def row(ragged: Ragged, index: int) -> np.ndarray:
    return ragged.values[ragged.offsets[index] : ragged.offsets[index + 1]]


@kernel
def _split(columns: Ragged, working: np.ndarray, of_sample: np.ndarray, child: np.ndarray) -> int:
    """Split the one group by each feature in turn, then number the groups that are left from 0."""
    made, child[0] = 1, NONE
    for feature in working[1:]:
        first = made
        for sample in row(columns, feature):
            group = of_sample[sample]
            if child[group] < first:
                child[group], child[made] = made, NONE
                made += 1
            of_sample[sample] = child[group]
    count = 0
    for group in range(made):
        child[group] = NONE
    for sample in range(len(of_sample)):
        if child[of_sample[sample]] == NONE:
            child[of_sample[sample]] = count
            count += 1
        of_sample[sample] = child[of_sample[sample]]
    return count


@kernel
def _list_groups(columns: Ragged, working: np.ndarray, groups: Groups, listed_by: np.ndarray) -> None:
    values, offsets = groups.columns
    end = offsets[1] = len(groups.totals)
    for group in range(end):
        values[group], listed_by[group] = group, 0
    for slot in range(1, len(working)):
        for sample in row(columns, working[slot]):
            group = values[end] = groups.of_sample[sample]
            end += listed_by[group] != slot
            listed_by[group] = slot
        offsets[slot + 1] = end
