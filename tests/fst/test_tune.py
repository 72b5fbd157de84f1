from fst.tune import modes, tune


def score(decoding):
    """Best with target reordering, a window of 4, IBM constraints and an insertion penalty of -0.6."""
    value = -10 * abs(decoding.insertion_penalty + 0.6) - 10 * abs(decoding.lexical_weight - 0.25)
    if decoding.reorder == "target":
        value += 20 - abs(decoding.target_window - 4) + (decoding.constraint == "ibm")
    return value


def test_tuning_finds_the_mode_window_constraint_and_penalty():
    best, *others = tune(score, {})
    assert (best.reorder, best.target_window, best.constraint, best.insertion_penalty) == (
        "target",
        4,
        "ibm",
        -0.6,
    )
    assert [decoding.reorder for decoding in others] == ["none", "source", "both"]


def test_what_the_user_sets_is_not_tuned():
    (best,) = tune(score, {"reorder": "target", "insertion_penalty": 1.0})
    assert (best.insertion_penalty, best.target_window) == (1.0, 4)


def test_past_the_deadline_the_starting_points_are_only_ranked():
    assert set(tune(score, {}, deadline=0)) == set(modes({}))
