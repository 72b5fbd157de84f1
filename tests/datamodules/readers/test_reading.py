import json

import pytest

from datamodules.config import StyleDataConfig
from datamodules.corpus import fingerprint, usable_unlabeled
from datamodules.readers.style import read_corpus
from datamodules.readers.twitter import clean_tweet
from restyle_io.errors import UserError
from restyle_io.lines import read_lines
from tests.toy import toy_pairs, write, write_gyafc, write_sentiment, write_toy_corpus


def read(root, seed=1, **settings):
    return read_corpus(
        StyleDataConfig(str(root), **{"source": "informal", "target": "formal"} | settings), seed
    )


def test_a_folder_gives_its_splits_and_further_references(tmp_path):
    write(write_toy_corpus(tmp_path) / "test.formal.ref1", ["Another."] * 19 + [""])
    corpus = read(tmp_path)
    assert list(zip(corpus.train.source, corpus.train.target, strict=True)) == toy_pairs()[40:640]
    first, second = corpus.test[0].references
    assert second == ["Another."] * 19 + first[-1:]
    assert list(map(len, corpus.unlabeled)) == [200, 200]


def test_a_pair_with_an_empty_side_is_skipped_by_its_line_and_shifts_nothing(tmp_path, capsys):
    write(write_toy_corpus(tmp_path) / "train.informal", ["a", "", "", "d"])
    write(tmp_path / "train.formal", ["A", "B", "", "D"])
    train = read(tmp_path).train
    assert (train.source, train.target, train.lines) == (["a", "d"], ["A", "D"], [1, 4])
    assert "skipped 1 pairs with an empty side (line 2)" in capsys.readouterr().err


def test_missing_splits_are_drawn_by_their_own_seed_and_share_no_source_with_training(tmp_path):
    table = write(tmp_path / "pairs.csv", ["informal,formal", *map(",".join, toy_pairs()[:100] * 2)])
    corpus = read(table)
    valid, test = corpus.valid[0].inputs, corpus.test[0].inputs
    assert (len(corpus.train), len(valid), len(test)) == (180, 5, 5)
    assert len({*corpus.train.source, *valid, *test}) == 90 + 5 + 5
    assert read(table, seed=2).test[0].inputs == test != read(table, split_seed=2).test[0].inputs


@pytest.mark.parametrize("given", ["held", "held.informal", "held.tsv"])
def test_held_out_files_may_lie_outside_the_root(given, tmp_path, toy_corpus):
    write(tmp_path / "held.informal", ["yo"]), write(tmp_path / "held.formal", ["Hello."])
    write(tmp_path / "held.tsv", ["informal\tformal", "yo\tHello."])
    [test] = read(toy_corpus, test=str(tmp_path / given)).test
    assert (test.inputs, test.references) == (["yo"], [["Hello."]])


def test_unlabeled_text_never_holds_a_validation_or_test_sentence(tmp_path, toy_corpus):
    held = [side for pair in toy_pairs()[:40] for side in pair]
    leaky = str(write(tmp_path / "more", [f" {line.upper()} !" for line in held] + ["This one is new."]))
    for key in ("unlabeled_source", "unlabeled_target", "twitter", "bookcorpus"):
        source, target = read(toy_corpus, **{key: leaky}).unlabeled
        assert not {*map(fingerprint, source + target)} & {*map(fingerprint, held)}
        assert "This one is new." in (source if key in ("unlabeled_source", "twitter") else target)


def test_with_only_unlabeled_files_both_styles_get_held_out_sentences(tmp_path):
    for style, lines in zip(("informal", "formal"), zip(*toy_pairs()[:100], strict=True), strict=True):
        write(tmp_path / f"unlabeled.{style}", lines)
    corpus = read(tmp_path)
    assert not corpus.train
    assert [(len(held.inputs), held.reverse) for held in corpus.valid] == [(5, False), (5, True)]
    assert list(map(len, corpus.unlabeled)) == [90, 90]


def test_too_much_unlabeled_text_is_sampled_from_all_of_it():
    kept = usable_unlabeled(map(str, range(10_000)), set(), limit=500, seed=0)
    assert len(set(kept)) == 500
    assert sum(map(int, kept)) / 500 == pytest.approx(5000, rel=0.1)


def test_gyafc_merges_the_domains_and_pairs_each_input_with_its_own_references(tmp_path):
    corpus = read(write_gyafc(tmp_path / "GYAFC_Corpus").parent, layout="gyafc", domain="fr")
    assert len(corpus.train) == 60
    assert [held.name for held in corpus.test] == ["fr", "em", "fr-reverse", "em-reverse"]
    assert corpus.valid[0].inputs == read_lines(tmp_path / "GYAFC_Corpus/Family_Relationships/tune/informal")
    for held in corpus.valid + corpus.test:
        truth = dict(pair[::-1] if held.reverse else pair for pair in toy_pairs())
        assert held.references == [[truth[line] for line in held.inputs]] * 4


def test_sentiment_references_are_joined_on_the_sentence(tmp_path):
    corpus = read(write_sentiment(tmp_path), layout="sentiment", source="negative", target="positive")
    negative, positive = corpus.test
    assert (negative.inputs[0], negative.references[0][0]) == ("the d was bad .", "The d was good.")
    assert (positive.reverse, positive.references[0][2]) == (True, "The f was bad.")


@pytest.mark.parametrize(
    ("tweet", "clean"),
    [
        ("RT @a_b: fish &amp; chips\nw/ @c https://t.co/x1", "fish & chips w/"),
        ("mail me at a@example.com pic.twitter.com/z", "mail me at a@example.com"),
        ("@user lol www.example.com", ""),
    ],
)
def test_tweets_lose_handles_links_and_retweet_marks(tweet, clean):
    assert clean_tweet(tweet) == clean


def test_json_tweets_give_their_full_text_once(tmp_path):
    records = [
        {"text": "so good rn"},
        {"text": "RT @a: so go…", "retweeted_status": {"text": "So good rn!"}},
        {"data": [{"text": "page of two"}, {"text": "so good rn"}], "meta": {"result_count": 2}},
        {"statuses": [{"full_text": "an older page"}]},
        {"delete": {"id": 1}},
        {"text": "cut sho…", "extended_tweet": {"full_text": "cut short no more \ud83d"}},
    ]
    tweets = write(tmp_path / "tweets.jsonl", map(json.dumps, records))
    corpus = read(write_gyafc(tmp_path), layout="gyafc", twitter=str(tweets))
    assert corpus.unlabeled[0] == ["so good rn", "page of two", "an older page", "cut short no more"]


def test_books_give_sentences_whether_wrapped_or_one_a_line(tmp_path):
    write(tmp_path / "books/a.txt", ["CHAPTER ONE", "", "Mr. Lee came home", "late. He was", "very tired."])
    write(tmp_path / "books/b.txt", ["It had rained .", "Part two", "Nobody came out ."])
    corpus = read(write_gyafc(tmp_path), layout="gyafc", bookcorpus=str(tmp_path / "books"))
    expected = ["Mr. Lee came home late.", "He was very tired.", "It had rained .", "Nobody came out ."]
    assert corpus.unlabeled[1] == expected


def test_without_gyafc_the_message_says_how_to_get_it():
    with pytest.raises(UserError, match="raosudha89/GYAFC-corpus.*make demo"):
        read("", layout="gyafc")


@pytest.mark.parametrize("key", ["twitter", "bookcorpus"])
def test_tweets_or_books_that_give_no_sentence_are_an_error(key, tmp_path, toy_corpus):
    with pytest.raises(UserError, match=f"data.{key}: .*empty.txt holds no usable sentence"):
        read(toy_corpus, **{key: str(write(tmp_path / "empty.txt", ["", "too short"]))})


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("reference.0", ["the d was bad .\tGood.\tchecked"], "line 1: expected a sentence"),
        ("zhi.dict.orgin", ["the\t0", "", "was;1"], "line 3: expected a word"),
        ("zhi.dict.orgin", [""], "holds no words"),
    ],
)
def test_a_sentiment_file_that_would_change_lis_bleu_is_refused(name, lines, message, tmp_path):
    write(write_sentiment(tmp_path) / name, lines)
    with pytest.raises(UserError, match=message):
        read(tmp_path, layout="sentiment", source="negative", target="positive")
