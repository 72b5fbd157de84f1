import math

import pytest

from datamodules.config import DataConfig
from datamodules.iwslt.release import read_iwslt
from datamodules.iwslt.segments import by_id, read_btec, read_ted_xml
from datamodules.iwslt.slf import read_slf
from restyle_io.errors import UserError

BTEC = {
    "train/TXT/IWSLT10_BTEC.train.zh.txt": "T1\\01\\你好 。\nT2\\01\\\nT3\\01\\谢谢 。\n",
    "train/TXT/IWSLT10_BTEC.train.en.txt": "T3\\01\\Thanks.\nT1\\01\\Hello.\nT2\\01\\Hm.\n",
    "dev/TXT/IWSLT10.devset1_CSTAR03.zh.txt": "\ufeffD1\\01\\再见\r\n\r\nD2\\01\\好\r\n",
    "dev/TXT/IWSLT10.devset1_CSTAR03.en.txt": "D1\\01\\Bye\nD2\\01\\Good\n",
    "dev/TXT/IWSLT10.devset1_CSTAR03.mref.en.txt": "D1\\01\\Bye\nD1\\02\\See you\\later\nD2\\01\\Good\n",
    "dev/1BEST/IWSLT10.devset1_CSTAR03.zh.txt": "D1\\01\\在见\nD2\\01\\号\n",
    "dev/TXT/IWSLT10.devset2_IWSLT04.zh.txt": "E1\\01\\是\n",
    "dev/TXT/IWSLT10.devset2_IWSLT04.mref.en.txt": "E1\\01\\Yes\n",
    "test/TXT/IWSLT10_BTEC.testset.zh.txt": "X1\\01\\不\n",
}
XML = """<?xml version="1.0" encoding="UTF-8"?>
<mteval><srcset setid="dev2010">
<doc docid="69" genre="lectures"><title>Not text</title>
<seg id="1"> {} </seg>
</doc><doc docid="93"><seg id="1">{}</seg></doc>
</srcset></mteval>"""
TED = {
    "zh-en/train.tags.zh-en.zh": "<url>u</url>\n<talkid>1</talkid>\n你好\n<title>题目</title>\n1 < 2\n",
    "zh-en/train.tags.zh-en.en": "<url>u</url>\n<talkid>1</talkid>\nHello\n<title>Title</title>\n1 < 2\n",
    "zh-en/train.en": "Monolingual text\n",
    **{f"zh-en/IWSLT17.TED.{s}2010.zh-en.zh.xml": XML.format("研发", "问答") for s in ("dev", "tst")},
    **{f"zh-en/IWSLT17.TED.{s}2010.zh-en.en.xml": XML.format("R&D", "Q&amp;A") for s in ("dev", "tst")},
}
SLF = """VERSION=1.0
UTTERANCE=U1
# a comment
lmscale=10 wdpenalty=-5
N=4 L=4
I=0 W=!NULL
I=1 W=\\344\\275\\240
I=2 W="it's so"
I=3 W=</s>
J=0 S=0 E=1 a=-100 l=-2
J=1 S=0 E=2 a=-120 l=-1
J=2 S=1 E=3
J=3 START=2 END=3 acoustic=-10
"""


def release(root, files, **settings):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return DataConfig(str(root), "zh", "en", **settings)


def lattices(text):
    return list(read_slf(text.split("\n"), "f.slf", "f"))


def sentences(lattice):
    ends = {arc.end for arc in lattice.arcs}
    paths = [(node, "", 0.0) for node in {arc.start for arc in lattice.arcs} - ends]
    for node, text, cost in paths:
        paths += [(arc.end, text + arc.word, cost + arc.cost) for arc in lattice.arcs if arc.start == node]
    (last,) = ends - {arc.start for arc in lattice.arcs}
    return {text: cost for node, text, cost in paths if node == last}


def test_btec_is_joined_by_id_with_every_reference(tmp_path, capsys):
    corpus = read_iwslt(release(tmp_path, BTEC))
    assert (corpus.train.source, corpus.train.target) == (["你好 。", "谢谢 。"], ["Hello.", "Thanks."])
    assert "skipped 1 pairs with an empty side (line 2)" in capsys.readouterr().err
    (valid,) = corpus.valid
    assert (valid.ids, valid.inputs) == (["D1", "D2"], ["再见", "好"])
    assert valid.references == [["Bye", "Good"], ["See you\\later", "Good"]]
    assert [(held.ids, held.references) for held in corpus.test] == [(["E1"], [["Yes"]]), (["X1"], [])]


def test_sets_are_chosen_by_a_part_of_their_names(tmp_path):
    corpus = read_iwslt(release(tmp_path, BTEC, valid="devset2", test="cstar"))
    assert [held.ids for held in corpus.valid + corpus.test] == [["E1"], ["D1", "D2"]]
    with pytest.raises(UserError, match="must name one of .*devset1_CSTAR03"):
        read_iwslt(release(tmp_path, BTEC, valid="devset"))


def test_ted_loses_its_metadata_and_keeps_its_ampersands(tmp_path):
    corpus = read_iwslt(release(tmp_path, TED))
    assert (corpus.train.target, corpus.train.lines) == (["Hello", "1 < 2"], [3, 5])
    assert (corpus.valid[0].ids, corpus.valid[0].references) == (["69_1", "93_1"], [["R&D", "Q&A"]])
    assert [held.name for held in corpus.test] == ["IWSLT17.TED.tst2010.zh-en"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (BTEC | {"dev/TXT/IWSLT10.devset2_IWSLT04.zh.txt": "E1\\01\\是\nE9\\01\\非\n"}, "line 2: E9 has no"),
        (BTEC | {"dev/TXT/IWSLT10.devset2_IWSLT04.zh.txt": "E1\\01\\是\n非\n"}, "line 2: expected ID"),
        (TED | {"zh-en/train.tags.zh-en.en": "<url>u</url>\nHello\n\n\n\n"}, "line 2: only one side"),
        ({name: text for name, text in TED.items() if "dev" not in name}, "no dev set"),
        ({"README": ""}, "needs one pair of training files"),
    ],
)
def test_a_broken_release_is_refused_with_the_place(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        read_iwslt(release(tmp_path, files))


def test_an_nbest_list_is_ordered_by_rank_and_a_repeated_rank_is_refused():
    groups = by_id(read_btec(["A\\02\\b", "B\\01\\", "A\\01\\a"], "f"), "f")
    assert {name: [s.text for s in group] for name, group in groups.items()} == {"A": ["a", "b"], "B": [""]}
    with pytest.raises(UserError, match="f, line 2: A is already on line 1"):
        by_id(read_btec(["A\\01\\a", "A\\01\\b"], "f"), "f")


def test_an_unclosed_segment_is_refused():
    with pytest.raises(UserError, match="line 4: this <seg> is not closed"):
        list(read_ted_xml(XML.replace(" </seg>", "").split("\n"), "f"))


def test_the_datamodule_serves_batches_with_all_references(tmp_path):
    from datamodules.iwslt.module import IWSLTDataModule

    module = IWSLTDataModule(release(tmp_path, BTEC).root)
    pairs = sorted((example.source, example.references) for example in next(iter(module.train_dataloader())))
    assert pairs == [("你好 。", ("Hello.",)), ("谢谢 。", ("Thanks.",))]
    assert next(iter(module.val_dataloader()))[0].references == ("Bye", "See you\\later")
    assert [example.source for batch in module.test_dataloader() for example in batch] == ["是"]


def test_slf_scores_follow_the_header_with_words_on_nodes():
    (lattice,) = lattices(SLF)
    assert lattice.id == "U1"
    assert sentences(lattice) == pytest.approx(
        {"你": (100 + 20 + 5) / 10, "it's so": (120 + 10 + 5 + 10) / 10}
    )


def test_slf_takes_words_on_links_posteriors_other_bases_and_several_lattices():
    first, second, empty = lattices(
        "start=0 end=1\nJ=0 S=0 E=1 W='em p=0.25\nJ=1 S=0 E=2 W=dead p=0.75\n"
        "base=10\nJ=0 S=0 E=1 W=a a=-2\nUTTERANCE=silence\nN=0 L=0"
    )
    assert (first.id, sentences(first)) == ("f", pytest.approx({"'em": math.log(4)}))
    assert sentences(second) == pytest.approx({"a": math.log(100)})
    assert empty == ("silence", [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("just words", "line 1: expected an SLF field"),
        (SLF.replace("a=-100", "a=-100,5"), "line 10: a= needs a number"),
        (SLF.replace("S=1 ", ""), "line 12: S= needs a node"),
        (SLF.replace("L=4", "L=5"), "has 4 links"),
        (SLF.replace("START=2 END=3", "S=3 E=1"), "cycle"),
        ("start=1 end=2\n" + SLF, "no path"),
    ],
)
def test_a_bad_lattice_is_refused_with_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        lattices(text)


def test_posteriors_rank_whole_paths_where_there_are_no_language_model_scores():
    (lattice,) = lattices(
        "J=0 S=0 E=1 W=a a=-90 p=0.6\nJ=1 S=1 E=2 W=b a=-90 p=0.6\nJ=2 S=0 E=2 W=c a=-1 p=0.4"
    )
    assert sentences(lattice) == pytest.approx({"ab": -math.log(0.6), "c": -math.log(0.4)})


@pytest.mark.parametrize("mark", ["SENT-START", "!SENT_END", "sil", "sp", "<UNK>", "[NOISE]", "++BREATH++"])
def test_silence_and_noise_are_not_words(mark):
    assert list(sentences(*lattices(f"J=0 S=0 E=1 W={mark}\nJ=1 S=1 E=2 W=silk(2)"))) == ["silk"]


def test_escapes_follow_the_encoding_and_a_missing_lmscale_can_be_given():
    word = "".join(chr(byte) if byte < 128 else f"\\{byte:o}" for byte in "你丂".encode("gbk"))
    (lattice,) = read_slf([f"J=0 S=0 E=1 W={word}好 a=-30 l=-2"], "f", "f", "gbk", lm_scale=10)
    assert sentences(lattice) == pytest.approx({"你丂好": 5})


def test_one_language_pair_is_taken_from_a_release_of_several(tmp_path):
    others = {name.replace("zh-en", pair): text for name, text in TED.items() for pair in ("en-zh", "zh-de")}
    corpus = read_iwslt(release(tmp_path, TED | others))
    assert {path.parent.name for path in corpus.files} == {"zh-en"}
    assert [held.name for held in corpus.test] == ["IWSLT17.TED.tst2010.zh-en"]
