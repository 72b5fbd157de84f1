import random

from restyle_text.diff import edits


def test_neighbouring_changes_are_one_and_spaces_stay_outside():
    assert edits("so r u in lol", "so are you in") == [
        ("so ", "so "),
        ("r u", "are you"),
        (" in", " in"),
        (" lol", ""),
    ]


def test_edits_spell_both_texts():
    rng = random.Random(0)
    for _ in range(500):
        old, new = (
            "".join(rng.choices(["a", "b", " ", "  ", ",", "好", "👍🏽"], k=rng.randint(0, 9))) for _ in "12"
        )
        found = edits(old, new)
        assert ("".join(edit.old for edit in found), "".join(edit.new for edit in found)) == (old, new)
