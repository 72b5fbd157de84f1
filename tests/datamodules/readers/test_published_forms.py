"""Corpora in the forms in which they are published and exported."""

import json
import random
from zipfile import ZipFile

import pytest

from datamodules.corpus import EvalSet, HeldOut
from datamodules.readers.style import SAMPLE, read_corpus
from experiments.loading import load_config
from restyle_io.errors import UserError
from restyle_io.lines import read_lines
from tests.toy import toy_pairs, write

PAIRS = [("good day", "buen día"), ("one & two", "uno y dos"), ("12", "doce")]


@pytest.fixture(autouse=True)
def in_a_folder_with_held_out_sets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "held.tsv", ["thank you\tmuchas gracias"])


def read(*words, held=("data.valid=held.tsv", "data.test=held.tsv"), earlier=None):
    config = load_config("style", ["data.source=en", "data.target=es", *held, *words])
    return read_corpus(config.data, 1, earlier)


def pairs(*words, **settings):
    train = read(*words, **settings).train
    return list(zip(train.source, train.target, strict=True))


def xml(text):
    return text.replace("&", "&amp;")


FILES = {
    "nested.jsonl": [json.dumps({"id": 1, "translation": {"en": en, "es": es}}) for en, es in PAIRS],
    "missing.jsonl": ['{"en": "none", "es": NaN}', *(json.dumps({"en": en, "es": es}) for en, es in PAIRS)],
    "list.json": [json.dumps([{"en": en, "es": es} for en, es in PAIRS], indent=2)],
    "bare.tsv": list(map("\t".join, PAIRS)),
    "bare.txt": list(map("\t".join, PAIRS)),
    "memory.tmx": [
        '<?xml version="1.0" encoding="UTF-8"?><tmx><header srclang="en-GB"/><body>',
        *(
            f'<tu><note>n</note><tuv xml:lang="ES"><seg>{es}</seg></tuv><tuv lang="fr"><seg>non</seg></tuv>'
            f'<tuv xml:lang="en-GB"><seg><hi>{xml(en)}</hi></seg></tuv></tu>'
            for en, es in PAIRS
        ),
        "</body></tmx>",
    ],
    "ui.po": [
        'msgid ""\nmsgstr "Language: es\\n"\n\n#, fuzzy\nmsgid "a"\nmsgstr "b"\n\nmsgid "c"\nmsgstr ""\n',
        *(f'msgid "{en}"\nmsgstr "{es}"\n' for en, es in PAIRS),
    ],
}


@pytest.mark.parametrize("name", FILES)
def test_each_form_gives_the_same_pairs(name, tmp_path):
    write(tmp_path / name, FILES[name])
    assert pairs(f"data.root={name}") == PAIRS
    if not name.startswith("bare"):
        assert pairs(f"data.root={name}", "data.source=es", "data.target=en") == [p[::-1] for p in PAIRS]


def test_a_spreadsheet_is_read_below_its_title(tmp_path):
    def cell(text):
        return (
            f"<c><v>{text}</v></c>" if text.isdigit() else f'<c t="inlineStr"><is><t>{xml(text)}</t></is></c>'
        )

    rows = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in [["Phrases"], ["EN", "ES"], *PAIRS])
    relation = '<Relationships><Relationship Id="a" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with ZipFile("pairs.xlsx", "w") as book:
        book.writestr("_rels/.rels", relation.format(f"{kinds}/officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", relation.format(f"{kinds}/worksheet", "worksheets/s.xml"))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{kinds}"><sheets><sheet name="s" r:id="a"/></sheets></workbook>',
        )
        book.writestr("xl/worksheets/s.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
    assert pairs("data.root=pairs.xlsx") == PAIRS
    write(tmp_path / "text.xlsx", ["en,es"])
    with pytest.raises(UserError, match="text.xlsx as a spreadsheet"):
        read("data.root=text.xlsx")


@pytest.mark.parametrize("header", ["spanish\tenglish", "Es\tEnglish text", "id\tspanish\tenglish"])
def test_a_header_with_other_names_is_not_taken_for_a_pair(header, tmp_path):
    write(tmp_path / "t.tsv", [header, *("1\t" * (header.count("\t") - 1) + "\t".join(p) for p in PAIRS)])
    with pytest.raises(UserError, match="no header row names the columns en and es"):
        read("data.root=t.tsv")


def test_all_rewrites_train_and_are_references(tmp_path):
    write(tmp_path / "t.tsv", ["en\tes1\tes2\testimate", "a\tA\tB\t7", "b\t\tC\t8", "a\tD\tA\t9"])
    corpus = read("data.root=t.tsv", "data.test=t.tsv")
    assert ("".join(corpus.train.source), "".join(corpus.train.target)) == ("aabaa", "ABCDA")
    assert (corpus.test[0].inputs, corpus.test[0].references) == (
        ["a", "b"],
        [["A", "C"], ["B", "C"], ["D", "C"]],
    )


def test_files_under_any_names_are_named_by_keys(tmp_path):
    for name, lines in {
        "x1": "ab",
        "x2": "c",
        "y1": "AB",
        "y2": "C",
        "in": "d",
        "r1": "D",
        "r2": "E",
    }.items():
        write(tmp_path / name, lines)
    train = ["data.train_source=x*", "data.train_target=[y1,y2]"]
    corpus = read(*train, "data.test_source=in", "data.test_target=[r1,r2]", held=["data.valid=held.tsv"])
    assert (corpus.train.target, corpus.train.lines[-1]) == (["A", "B", "C"], "1 of x2")
    assert corpus.test[0].references == [["D"], ["E"]]
    assert [corpus.files[tmp_path.joinpath(n).relative_to(tmp_path)] for n in ("y2", "r2")] == [
        "train",
        "test",
    ]
    with pytest.raises(UserError, match=r"data.train_source names 2 file\(s\), but data.train_target 1"):
        read(train[0], "data.train_target=y1")


def test_a_folder_of_tables_trains_on_all_but_its_held_out_ones(tmp_path):
    for name in ("devices", "travel", "valid", "test"):
        write(tmp_path / "topics" / f"{name}.tsv", [f'"{name}" he said\t{name.upper()} !'])
    expected = [('"devices" he said', "DEVICES !"), ('"travel" he said', "TRAVEL !")]
    assert pairs("data.root=topics", held=[]) == expected
    assert read("data.root=topics", held=[]).test[0].references == [["TEST !"]]
    held = ["data.valid=topics/valid.tsv", "data.test=topics/test.tsv"]
    assert pairs("data.train=topics/*.tsv", held=held) == expected


def test_a_few_rows_that_correct_an_earlier_model_all_train(tmp_path):
    write(tmp_path / "fixes.csv", ["en,es", *map(",".join, toy_pairs()[:40])])
    own = HeldOut([EvalSet(["v"], [["V"]])], [EvalSet(["t"], [["T"]])], parallel=True)
    corpus = read("data.root=fixes.csv", held=[], earlier=own)
    assert (len(corpus.train), corpus.valid, corpus.test) == (40, own.valid, own.test)
    assert len(read("data.root=fixes.csv", held=[]).train) == 36


def test_an_enormous_pair_is_neither_trained_nor_tested_on(tmp_path, capsys):
    write(tmp_path / "t.csv", ["en,es", "a,A", "b,B", "word " * 40_000 + ",C", "d,D"])
    for seed in range(5):
        corpus = read("data.root=t.csv", f"data.split_seed={seed}", held=[])
        assert sorted(corpus.train.source + corpus.valid[0].inputs + corpus.test[0].inputs) == ["a", "b", "d"]
    assert "skipped 1 pairs far over data.max_tokens=128 (line 4)" in capsys.readouterr().err


@pytest.mark.parametrize(("lost", "side"), [(0, "below"), (250, "below"), (250, "above"), (None, "")])
def test_sides_that_are_out_of_step_get_a_warning(lost, side, tmp_path, capsys):
    rows = list(zip(read_lines(SAMPLE / "train.informal"), read_lines(SAMPLE / "train.formal"), strict=True))
    sides = list(map(list, zip(*random.Random(0).sample(rows, 600), strict=True)))
    if side:
        sides[side == "above"].append(sides[side == "above"].pop(lost))
    write(tmp_path / "train.en", sides[0]), write(tmp_path / "train.es", sides[1])
    read("data.root=.")
    said = capsys.readouterr().err
    assert f"1 line(s) {side}" in said if side else "out of step" not in said
