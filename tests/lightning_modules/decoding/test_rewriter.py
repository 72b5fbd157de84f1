"""What the rewriter guarantees whatever its model writes, shown with scripted models and the toy run."""

import random
import re

import pytest

import restyle
from datamodules.statistics.conventions import Habits
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding import decoder, rewriter
from lightning_modules.decoding.beam import Written, ranked
from lightning_modules.decoding.fluency import Fluency
from lightning_modules.decoding.guard import letters_astray, words_changed
from lightning_modules.model_folder import StyleModel
from restyle_text.literals import protected_spans
from tests.lightning_modules.tiny import tiny_generator


@pytest.fixture
def scripted(monkeypatch):
    """A rewriter whose search answers `write(text)`, a list of outputs. One that ends in "..." ran away."""

    def build(write, odds=None, strength=0, change_cost=0, real=None, **habits):
        generator, subwords = tiny_generator()

        def search(_, sources, *__):
            outputs = [write(subwords.decode(ids)) for ids in sources]
            ids = [
                [subwords.encode([o])[0][: -1 if o.endswith("...") else None] for o in row] for row in outputs
            ]
            return [[Written(tokens, -1.0 - rank, 1) for rank, tokens in enumerate(row)] for row in ids]

        monkeypatch.setattr(decoder, "search", search)
        model = StyleModel(generator, subwords, ["informal", "formal"], ["formal"], Habits(**habits))
        model.leaning.odds.update(odds or {})
        model.fluency = real and Fluency.learn(
            list(map(subwords.encode, real)), generator.config["vocab_size"]
        )
        return rewriter.Rewriter(
            decoder.Decoder(model, DecodeConfig(strength=strength, change_cost=change_cost))
        )

    return build


def test_layout_and_lines_without_words_stay_as_they_are(scripted):
    lines = ["", "  \t", "--- 42 ---", "    hi  ", "- one\ttwo", "12. first\u2028second"]
    expected = ["", "  \t", "--- 42 ---", "    HI  ", "- ONE\tTWO", "12. FIRST\u2028SECOND"]
    assert scripted(lambda text: [text.upper()]).rewrite(lines) == expected


def test_a_long_line_goes_sentence_by_sentence_and_an_endless_sentence_in_parts(scripted):
    model = scripted(
        lambda text: [text[0].upper() + text[1:].rstrip(".,") + "."], usual_tokens=8, most_tokens=30
    )
    assert model.rewrite(["we go.  they stay. " * 500]) == ["We go.  They stay. " * 500]
    assert model.rewrite(["we go, " * 500 + "ok"]) == ["We go, " + "we go, " * 499 + "ok."]


def test_the_best_output_that_keeps_the_numbers_wins(scripted):
    assert scripted(lambda _: ["Pay 150.", "Pay 15.", "15"]).rewrite(["pay 15"]) == ["Pay 15."]


def test_a_span_that_the_model_mangles_gets_a_stand_in(scripted):
    model = scripted(lambda text: [text.replace("pls", "Please").replace("example", "sample")])
    assert model.rewrite(["pls see www.example.com"]) == ["Please see www.example.com"]
    assert model.rewrite(["pls  run `a  b`"]) == ["Please run `a  b`"]


def test_a_line_that_loses_most_of_its_words_is_done_again_sentence_by_sentence(scripted):
    model = scripted(lambda text: [text.partition(".")[0].upper() + "."], usual_tokens=64)
    assert model.rewrite(["we go. they stay at home. you see us at noon."]) == [
        "WE GO. THEY STAY AT HOME. YOU SEE US AT NOON."
    ]


@pytest.mark.parametrize("output", ["", "on and on...", "No number."])
def test_without_a_sound_output_the_text_stays(output, scripted):
    assert scripted(lambda _: [output]).rewrite(["pay 15"]) == ["pay 15"]


def test_coverage_counts_the_letters_lost_and_added():
    assert letters_astray("sry, c u fri", "Sorry. See you.") == pytest.approx(4 + 0.3 * 7)
    assert letters_astray("It is late.", "It is late") > letters_astray("It is late.", "It is late!") == 0


def test_hypotheses_rank_by_log_probability_less_cost_over_length():
    found = [Written((5,), -2.0, 2), Written((6,), -3.0, 4)]
    assert ranked(found, 0) == ranked(found, 1, lambda tokens: 1.1 * (tokens == (6,))) == [(5,), (6,)]
    assert ranked(found, 1) == [(6,), (5,)]


def test_strength_prefers_an_output_that_has_the_style(scripted):
    def model(strength):
        return scripted(lambda _: ["so bad", "so good"], {"bad": -3, "good": 3}, strength)

    assert [model(strength).rewrite(["bad"]) for strength in (0, 1)] == [["so bad"], ["so good"]]
    with pytest.raises(restyle.UserError, match="no word statistics"):
        scripted(lambda _: [], strength=1)


def test_a_change_cost_prefers_the_smaller_edit(scripted):
    assert words_changed("the soup was cold", "the soup is always hot") == 2 + 3
    known = dict.fromkeys(["it", "is", "good"], 0)
    models = (scripted(lambda _: ["it is good", "so good"], known, change_cost=cost) for cost in (0.3, 0.4))
    assert [model.rewrite(["so bad"]) for model in models] == [["it is good"], ["so good"]]


def test_the_wording_of_the_styles_real_text_beats_a_likelier_output(scripted):
    outputs = ["we you will see", "we will see you"]
    models = (scripted(lambda _: outputs, real=real) for real in (None, [[text] * 30 for text in outputs]))
    assert [model.rewrite(["we c u"])[0] for model in models] == outputs


def test_strength_draws_in_a_marker_that_the_input_lacks(toy_run):
    model = restyle.load(toy_run, "decode.strength=10", "decode.beam=1", "decode.fidelity=0")
    model.model.leaning.odds = {"tomorrow": 5}
    (written,), subwords = model.decoder.search(["we gonna c da car"], 1)[0], model.model.subwords
    assert "tomorrow" in subwords.decode(written.tokens)


def test_a_direction_that_was_not_trained_is_refused(scripted):
    with pytest.raises(restyle.UserError, match="trained to write formal, not informal"):
        scripted(lambda text: [text]).rewrite(["hi"], to="informal")


def test_a_real_model_that_knows_none_of_them_keeps_every_span(toy_run):
    rng = random.Random(0)
    words = ["u", "gonna", "c", "Priya", "$4.50", "<s>", "你好", "@bo", "a@example.com", "da car", "2day"]
    lines = [" ".join(rng.choices(words, k=6)) for _ in range(30)]
    for line, output in zip(lines, restyle.load(toy_run).rewrite(lines), strict=True):
        assert all(re.search(re.escape(span[0]), output) for span in protected_spans(line))


def test_a_strength_far_below_zero_keeps_the_inputs_own_words(toy_run):
    weak, usual = (
        restyle.load(toy_run, f"decode.strength={s}").rewrite(["we gonna buy it tmr"]) for s in (-10, 0)
    )
    assert usual == ["We will buy it tomorrow."]
    assert "gonna" in weak[0] or "tmr" in weak[0]


def test_a_coined_word_loses_to_the_inputs_own(scripted):
    assert scripted(lambda _: ["Thanks willelly.", "Thanks willstelly."]).rewrite(["thanks willstelly"]) == [
        "Thanks willstelly."
    ]


def test_a_sentence_that_has_the_style_stays_unless_a_change_is_far_likelier(scripted):
    model = scripted(lambda text: [f"{text},", text], odds={"shall": 9, "gonna": -9})
    assert model.rewrite(["we shall", "we gonna"]) == ["we shall", "we gonna,"]


@pytest.mark.parametrize("span", ["&amp;", "R.O.D", "👍🏽", "❤️"])
def test_entities_initials_and_emoji_are_kept(span, scripted):
    assert scripted(lambda text: [text.upper().replace(span.upper(), "")]).rewrite([f"a {span} b"]) == [
        f"A {span} B"
    ]
