import random
import sys

import pytest

import restyle
from fst.align import parse_pharaoh
from restyle.cli import main
from restyle_io.lines import write_lines

WORDS = {"katze": "cat", "hund": "dog", "baum": "tree", "haus": "house", "brot": "bread", "milch": "milk"}


@pytest.fixture
def aligned(tmp_path, capsys):
    def run(sources, targets):
        write_lines(tmp_path / "de", sources)
        write_lines(tmp_path / "en", targets)
        main(["align", str(tmp_path / "de"), str(tmp_path / "en")])
        return capsys.readouterr().out.splitlines()

    return run


def test_links_count_the_words_between_spaces_source_first_and_a_blank_pair_keeps_its_line(aligned):
    rng = random.Random(0)
    rows = [rng.sample(list(WORDS), 3) for _ in range(200)]
    sources = [f"{a.title()}, {b} {c}." for a, b, c in rows]
    targets = [f"{WORDS[b].title()} {WORDS[a]}, {WORDS[c]}." for a, b, c in rows]
    blank, one_sided, *links = aligned(["", "hund", *sources], ["", " ", *targets])
    assert blank == one_sided == "" and links == ["0-1 1-0 2-2"] * 200
    assert parse_pharaoh(links[0], [1] * 3, [1] * 3, "") == [(0, 1), (1, 0), (2, 2)]
    assert aligned([], []) == []


def test_unsegmented_text_is_linked_by_character_and_trains_as_it_is(aligned, tmp_path):
    rng, words = random.Random(0), dict(zip("猫狗树房饼奶", WORDS.values(), strict=True))
    rows = [rng.sample(list(words), 5) for _ in range(200)]
    links = aligned(map("".join, rows), [" ".join(map(words.get, reversed(row))) for row in rows])
    assert links == ["0-4 1-3 2-2 3-1 4-0"] * 200
    write_lines(tmp_path / "links", links)
    files = {"data.train_source": "de", "data.train_target": "en", "data.alignments": "links", "run.dir": "r"}
    settings = ["data.source=zh", "data.target=en", "decode.reorder=none", "train.max_minutes=0"]
    paths = (f"{key}={tmp_path / name}" for key, name in files.items())
    run = restyle.train("fst", *settings, *paths, "wandb.mode=disabled")
    assert restyle.load(run).translate(list(words)) == list(words.values())


@pytest.mark.parametrize(
    ("sources", "message"),
    [(["hund"], "must match line for line"), (["hund", "a " * 1001], "line 2: over 1,000 tokens")],
)
def test_a_mistake_is_named(aligned, capsys, sources, message):
    with pytest.raises(SystemExit, match="2"):
        aligned(sources, ["dog", "cat"])
    assert message in capsys.readouterr().err


def test_a_missing_aligner_is_named(aligned, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "thot.alignment", None)
    with pytest.raises(SystemExit, match="2"):
        aligned(["hund"], ["dog"])
    assert "pip install sil-thot" in capsys.readouterr().err
