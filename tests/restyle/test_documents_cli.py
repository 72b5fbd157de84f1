"""`rewrite` and `translate` on documents, and what they print beside the text."""

import json

import pytest

import restyle
from restyle import rewrite
from restyle.cli import main
from tests.restyle.scripted import Scripted
from tests.toy import toy_pairs, write

INFORMAL, FORMAL = toy_pairs()[900]


@pytest.fixture
def run(capsys, tmp_path):
    def run(command, model, name, text, *words):
        (path := tmp_path / name).write_bytes(text.encode())
        capsys.readouterr()
        main([command, str(model), str(path), *map(str, words)])
        return capsys.readouterr()

    return run


@pytest.fixture
def scripted(monkeypatch):
    monkeypatch.setattr(rewrite, "load_rewriter", lambda *_: Scripted())


def test_the_command_and_the_api_rewrite_a_column(run, toy_run, tmp_path):
    table = f'\ufeffnote;reply\r\n{INFORMAL};"{INFORMAL}\n{INFORMAL}"\r\n'
    expected = f'\ufeffnote;reply\r\n{INFORMAL};"{FORMAL}\n{FORMAL}"\r\n'
    assert run("rewrite", toy_run, "a.csv", table, "--column", "reply").out == expected
    assert restyle.load(toy_run).rewrite_file(tmp_path / "a.csv", column="reply") == expected.encode()


def test_the_api_takes_a_dictionary_as_a_glossary(toy_run):
    (output,) = restyle.load(toy_run).rewrite(["u gotta fix da car tmr"], glossary={"DA CAR": "the van"})
    assert output.count("the van") == 1


def test_the_format_follows_the_extension_unless_it_is_given(run, scripted):
    text = "```\ngonna\n```\ngonna"
    assert run("rewrite", "m", "a.md", text).out == "```\ngonna\n```\ngoing to"
    assert run("rewrite", "m", "a.txt", text, "--format", "md").out == "```\ngonna\n```\ngoing to"
    assert run("rewrite", "m", "a.md", text, "--format", "text").out == "```\ngoing to\n```\ngoing to\n"


def test_a_table_without_a_column_is_refused_before_the_model_is_opened(run, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("rewrite", "no-such-model", "a.tsv", "id\treply\n1\thi\n")
    assert "Its columns are: id, reply." in capsys.readouterr().err


def test_doubtful_lines_are_counted_and_edits_are_marked(run, scripted):
    output, messages = run("rewrite", "m", "a.txt", "i gonna go\n\nhmm\n", "--diff")
    assert output == "i [-gonna-]{+going to+} go\n\nhmm  (doubtful)\n"
    assert messages == "1 of 2 lines doubtful, so read before sending: line 3\n"
    assert run("rewrite", "m", "a.txt", "gonna\n", "--nbest", 2) == ("1\t1\tgoing to\n1\t2\tgoing to!\n", "")


def test_json_gives_each_text_of_a_document_with_its_line(run, scripted):
    output = run("rewrite", "m", "a.md", "```\n```\n\nwe\ngonna\n", "--json").out
    assert json.loads(output) == {
        "input": "we gonna",
        "output": "we going to",
        "confidence": 0.5,
        "status": "rewritten",
        "alternatives": [],
        "line": 4,
    }


def test_an_exported_file_translates_as_its_run_does(run, translation_run, tmp_path):
    main(["export", str(translation_run), str(file := tmp_path / "my model.restyle")])
    from_file, from_run = (
        run("translate", model, "a.txt", "机场在哪里？").out for model in (file, translation_run)
    )
    assert from_file == from_run
    assert "airport" in from_file


def test_subtitles_are_translated_with_a_glossary(run, translation_run, tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"
    glossary = write(tmp_path / "terms.csv", ["机场,aerodrome"])
    output = run(
        "translate", translation_run, "a.srt", cues.format("机场\n在哪里？"), "--glossary", glossary
    ).out
    translator, terms = restyle.load(translation_run), restyle.Glossary({"机场": "aerodrome"})
    (expected,) = translator.translate(["机场在哪里？"], glossary=terms)
    assert "aerodrome" in expected
    assert output.split() == cues.format(expected).split()
    assert translator.translate_file(tmp_path / "a.srt", glossary=glossary) == output.encode()


def test_translate_counts_the_words_that_it_did_not_know(run, translation_run):
    messages = run("translate", translation_run, "a.txt", "鼯在哪里？\n鼯在哪里？\n").err
    assert messages == "2 words were not known, and copied: 鼯\n"
    assert run("translate", translation_run, "a.txt", "机场在哪里？\n").err == ""
