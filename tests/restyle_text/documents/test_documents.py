"""Documents are read back by libraries that share no code with their readers."""

import csv
import io
import json
import random
from itertools import count, islice

import polib
import pysubs2
import pytest
from markdown_it import MarkdownIt

from restyle_io.errors import UserError
from restyle_text.documents import tables
from restyle_text.documents.formats import Document
from restyle_text.documents.parts import Source, convert

WORDS = ["ok", "ur", "café", "gonna", "so,", "we", "said", "a;b", "it's", "late", "好", "😀", 'x"y', "tho."]


def louder(text):
    """Longer, and with what a format must escape."""
    return f'Well, "then"; {text.upper()} and so on'


@pytest.fixture
def through(tmp_path):
    def run(name, content, model=str, columns=(), translating=False, encoding="utf-8", form=None):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        document = Document(path, form, columns, encoding, translating)
        output = b"".join(document.converted(lambda texts, _: list(map(model, texts))))
        return output if isinstance(content, bytes) else output.decode()

    return run


def texts_of(through, name, content, **settings):
    seen = []
    assert through(name, content, lambda text: seen.append(text) or text, **settings) == content
    return seen


def prose(rng):
    return " ".join(["the", *rng.choices(WORDS, k=rng.randint(1, 9))])


def cell(rng):
    return rng.choice(["", "\n", "\n\n"]).join(prose(rng) for _ in range(rng.randint(0, 3)))


def each_line(value):
    return "\n".join(line and louder(line) for line in value.split("\n"))


def table(rng, end):
    rows = [["id", "Reply", "note"], *([str(n), cell(rng), cell(rng)] for n in range(6))]
    dialect = {"delimiter": rng.choice(",;\t|"), "quoting": rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])}
    csv.writer(file := io.StringIO(), lineterminator="\r\n", **dialect).writerows(rows)
    expected = [rows[0], *([n, each_line(reply), note] for n, reply, note in rows[1:])]
    text = file.getvalue().replace("\r\n", end)
    return "a.csv", text, lambda new: list(csv.reader(io.StringIO(new, newline=""), **dialect)) == expected


def json_lines(rng, end):
    rows = [{"meta": {"reply": prose(rng)}, "n": [1.5, None], "reply": cell(rng)} for _ in range(6)]
    form = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice([(",", ":"), (" , ", " : ")])}
    expected = [row | {"reply": each_line(row["reply"])} for row in rows]
    text = "".join(json.dumps(row, **form) + end for row in rows)
    return "a.jsonl", text, lambda new: list(map(json.loads, new.splitlines())) == expected


def subtitles(rng, end):
    kind = rng.choice(["srt", "vtt"])
    cues = [[f"{prose(rng)} x" for _ in range(rng.randint(1, 3))] for _ in range(6)]
    times = [f"00:00:0{n}{',' if kind == 'srt' else '.'}000" for n in range(7)]
    blocks = [end.join([str(n + 7), f"{times[n]} --> {times[n + 1]}", *cue]) for n, cue in enumerate(cues)]
    expected = [(1000 * n, louder(" ".join(cue)), len(cue)) for n, cue in enumerate(cues)]

    def check(new):
        found = pysubs2.SSAFile.from_string(new.replace(end, "\n"), kind)
        lines = [cue.plaintext.split("\n") for cue in found]
        return [
            (cue.start, " ".join(own), len(own)) for cue, own in zip(found, lines, strict=True)
        ] == expected

    return f"a.{kind}", (end * 2).join(["WEBVTT"] * (kind == "vtt") + blocks) + end, check


def catalogue(rng, end):
    file = polib.POFile(wrapwidth=rng.choice([20, 78]))
    file.metadata = {"Language": "en"}
    for n in range(6):
        file.append(
            polib.POEntry(msgid=f"m{n} {prose(rng)}", msgstr=cell(rng), msgctxt=prose(rng), flags=["x"])
        )
    expected = [(one.msgid, one.msgctxt, ["x"], each_line(one.msgstr or one.msgid)) for one in file]

    def check(new):
        found = polib.pofile(new)
        entries = [(one.msgid, one.msgctxt, one.flags, one.msgstr) for one in found]
        return (entries, found.metadata) == (expected, file.metadata)

    return "a.po", str(file).replace("\n", end), check


def markdown(rng, end):
    shapes = [
        *("# {} #", "{}\n===", "{}\nx {}", "> {}\n> x {}", "- {}\n  x {}\n- {}", "1. > - {}\n   >   x {}"),
        *("{}  \n{}", "```\n{}\n```", "---\n\n    {}", "<div>\n{}\n</div>", "| {} | {} |\n|-|:-|\n{} | {}"),
    ]
    blocks = [shape.format(*(prose(rng) for _ in range(4))) for shape in rng.choices(shapes, k=8)]
    text = "\n\n".join(blocks)

    def read(text, change=str):
        tokens = MarkdownIt("commonmark").enable("table").parse(text)
        return [
            [change(" ".join(line.split())) for line in token.content.split("  \n")]
            if token.type == "inline"
            else (token.type, token.markup, token.content)
            for token in tokens
        ]

    return "a.md", text.replace("\n", end), lambda new: read(new) == read(text, louder)


@pytest.mark.parametrize("make", [table, json_lines, subtitles, catalogue, markdown])
def test_only_the_prose_changes_and_a_copy_keeps_every_byte(make, through):
    for seed in range(40):
        rng = random.Random(seed)
        name, text, check = make(rng, end := rng.choice(["\n", "\r\n", "\r"]))
        columns = ["reply"] * (make in (table, json_lines))
        mark, encoding = rng.choice([("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be")])
        saved = (mark + text.removesuffix(rng.choice(["", end]))).encode(encoding)
        assert through(name, saved, columns=columns) == saved
        changed = through(name, saved, louder, columns).decode(encoding)
        assert changed.startswith(mark)
        assert check(changed.removeprefix(mark)), seed
        assert make is table or not {"\r", "\n"} & set(changed.replace(end, ""))


@pytest.mark.parametrize("name", ["a.md", "a.csv", "a.tsv", "a.srt", "a.po", "a.jsonl", "a.txt"])
def test_any_jumble_comes_back_whole_or_is_refused(name, through):
    pieces = [
        *'\n\n\n\r\t ,"|>-#`\\[]{}=\x0c\u2028',
        "a b",
        "    ",
        "|-|-|",
        "1",
        "msgid ",
        "msgstr ",
        "0:1 --> ",
    ]
    start = {".csv": "x,y\n", ".tsv": "x\ty\n", ".srt": "0:1 --> 0:2\n"}.get(name[1:], "")
    kept = 0
    for seed in range(300):
        rng = random.Random(seed)
        text = start + "".join(rng.choices(pieces, k=rng.randint(0, 25)))
        columns = ["y"] * (name in ("a.csv", "a.tsv", "a.jsonl"))
        try:
            assert through(name, text, columns=columns) == text
            changed = through(name, text, str.upper, columns)
            assert list(filter(str.isalnum, changed.lower())) == list(filter(str.isalnum, text))
            kept += 1
        except UserError as error:
            assert name in str(error)
    assert kept


def test_a_table_keeps_its_title_quotes_spaces_and_short_rows(through):
    text = (
        'Export of May\n\nid; reply ;"x"\n1; "so; ok" ;y\n'.replace('" ;y', '";y')
        + '2;hi;"z"\n;;\n3\nid;reply;x\n'
    )
    assert through("a.CSV", text, str.upper, ["Reply"]) == text.replace("so; ok", "SO; OK").replace(
        "hi", "HI"
    )


def test_a_scripts_tsv_has_no_quoting_and_a_spreadsheets_has(through):
    script = 'n\ttext\n1\t"hi" he said\n2\t"open\n3\tit is 15"\n4\t"a\tb"\n'
    assert texts_of(through, "a.tsv", script, columns=["text"]) == [
        '"hi" he said',
        '"open',
        'it is 15"',
        "a\tb",
    ]


def test_a_table_without_a_header_takes_numbers(through):
    assert through("a.tsv", "a\tb\tc\nd\te\tf\n", str.upper, ["1", "3"]) == "A\tb\tC\nD\te\tF\n"


def test_a_cell_never_becomes_a_formula_and_a_formula_stays(through):
    model = {"sum": "=SUM(A1)", "at": "@home", "- ok": "- Fine", "minus": "-2+3"}.__getitem__
    output = through("a.csv", "x\nsum\nat\n- ok\nminus\n=if(a)\n", model, ["x"])
    assert output == "x\n'=SUM(A1)\n'@home\n- Fine\n'-2+3\n=if(a)\n"


def test_a_table_streams():
    rows = (f"{n},hi\n" if n else "id,text\n" for n in count())
    blocks = convert(tables.read(Source("endless", rows, ["text"])), lambda texts, _: ["yo"] * len(texts))
    assert next(islice(blocks, 1)).startswith("id,text\n1,yo\n2,yo\n")


def test_json_fields_may_be_nested_missing_or_half_an_emoji(through):
    text = '{"id": 1.50}\n\n{"t": {"en": "hi \\ud83d", "zh": "hi"}}\n'
    text += '{"t": {"en": null}}\n{"t":{"en":"é \\ud83d"}}'
    expected = text.replace("hi \\", "HI \\").replace("é", "É")
    assert through("a.jsonl", text, str.upper, ["t.en"]) == expected


@pytest.mark.parametrize(
    ("name", "text", "columns", "message"),
    [
        ("a.csv", "Title\nid;Reply\n1;hi, you\n", [], "Its columns are: id, Reply."),
        ("a.csv", "id,reply\n1,hi\n", ["rely"], "no column 'rely'. Did you mean reply?"),
        ("a.csv", "reply,reply\n1,hi\n", ["reply"], "two columns are named"),
        ("a.csv", 'id,reply\n1,"a\nb"\n2,hi, you\n', ["reply"], "line 4: 3 cells"),
        ("a.csv", 'id,reply\n1,"hi\n2,you\n', ["reply"], "line 2: .* Check the quotes"),
        ("a.jsonl", '{"a": 1, "b": {"c": "x"}}\n', [], "Its columns are: a, b.c."),
        ("a.jsonl", '{"a": "x"}\n[1]\n', ["a"], "line 2: not JSON Lines"),
        ("a.jsonl", '{"a": ["x"]}\n', ["a"], "line 1: field 'a' is a list"),
        ("a.srt", "\njust words\n", [], "line 2: text before"),
        ("a.po", 'msgid "a"\nmsgstr "b\n', [], "line 2: not a PO"),
        ("a.md", "hi", ["a"], "--column is for tables"),
    ],
)
def test_a_mistake_is_named(name, text, columns, message, through):
    with pytest.raises(UserError, match=message):
        through(name, text, columns=columns)


def test_a_document_keeps_its_encoding_or_says_why_it_cannot(through):
    assert through("a.md", "café".encode("cp1252"), str.upper, encoding="cp1252") == "CAFÉ".encode("cp1252")
    with pytest.raises(UserError, match="has no '好'"):
        through("a.md", b"ok", lambda _: "好", encoding="cp1252")


def test_markdown_gives_the_model_its_prose_alone(through):
    text = (
        "+++\ntitle = 'no'\n+++\n# one\n\n- [x] two\n  lines\n\n> [!NOTE]\n> three\\\n> four\n\n"
        ":::tip\nfive\n:::\n\n"
        "$$\nno\n- no\n$$\n\n我想\n去。\n\n[^1]: six\n\n[no]: /no\n\n<!-- no -->\n\n> a \\| b | c\n> --|--\n"
    )
    assert texts_of(through, "a.md", text) == [
        *("one", "two lines", "three", "four", "five", "我想去。", "six", "a \\| b", "c")
    ]


def test_a_rewrite_opens_no_block_and_breaks_no_link_or_cell(through):
    model = {"a": "1990. Yes", "b": "# of them", "c": "x | y", "see [it][it]": "Read [this][it]"}.__getitem__
    output = through("a.md", "a\n\nb\n\n| c |\n|---|\n\nsee [it]\n\n[it]: /x\n", model)
    assert output == "1990\\. Yes\n\n\\# of them\n\n| x \\| y |\n|---|\n\nRead [this][it]\n\n[it]: /x\n"
    assert (
        through("a.md", "see [it]\n\n[it]: /x", lambda text: text.replace("see", "See"))
        == "See [it]\n\n[it]: /x"
    )


def test_a_paragraph_is_wrapped_to_its_old_width_but_never_before_a_marker(through):
    old = "> " + "x" * 40 + "\n> y\n"
    new = "a" * 30 + " bb `c c c c c` " + "d" * 36 + " 1. e"
    assert through("a.md", old, lambda _: new) == f"> {'a' * 30}\n> bb `c c c c c`\n> {'d' * 36} 1.\n> e\n"


def test_a_cue_is_one_text_unless_speakers_take_turns(through):
    text = (
        "WEBVTT no\nKind: no\n\nNOTE no\nno\n\nintro\n00:01.000 --> 00:02.000 line:0\none\ntwo\n\n"
        "STYLE\n::cue {}\n\n"
        "00:03.000 --> 00:04.000\n- a\nb\n<i>- c</i>\n<v Al>d\n[sighs]\ne\n"
    )
    assert texts_of(through, "a.vtt", text) == ["one two", "- a b", "<i>- c</i>", "<v Al>d", "[sighs]", "e"]
    sloppy = "1\n0:0:1,0 --> 0:0:2,0\n我想\n去。\n2\n0:0:3,0 --> 0:0:4,0\n\n42 is it\n"
    assert texts_of(through, "a.srt", sloppy) == ["我想去。", "42 is it"]


def test_a_translator_fills_only_empty_messages_with_their_plurals(through):
    entries = ['msgid "a"\nmsgstr "kept"', '#~ msgid "b"\n#~ msgstr ""', 'msgid "\\033[1m"\nmsgstr ""']
    plural = 'msgid "c\\n"\nmsgid_plural "cs\\n"\nmsgstr[0] "{}"\nmsgstr[1] "{}"'
    old, new = ("\n\n".join([*entries, plural.format(*forms)]) for forms in (("", ""), ("C\\n", "CS\\n")))
    assert through("a.po", old, str.upper, translating=True) == new


def test_a_heading_a_cell_and_a_message_gain_no_full_stop(through):
    model = {"a": "A.", "b.": "B.", "us": "U.S."}.__getitem__
    assert through("a.md", "# a\n\na\n\na|b.|us\n-|-|-", model) == "# A\n\nA.\n\nA|B.|U.S.\n-|-|-"
    assert through("a.po", 'msgid "a"\nmsgstr ""', model, translating=True) == 'msgid "a"\nmsgstr "A"'
