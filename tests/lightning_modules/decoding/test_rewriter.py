"""What the rewriter guarantees whatever its model writes, shown with scripted models and the toy run."""

import pytest

import restyle
from datamodules.statistics.style_odds import StyleOdds
from lightning_modules.decoding.beam import Written, ranked
from lightning_modules.decoding.fluency import Fluency
from lightning_modules.decoding.guard import letters_astray, words_changed
from tests.lightning_modules.decoding.scripts import scripted, tiny


def leaning(write, odds, **decode):
    return scripted(write, decode, tables={"leaning": StyleOdds(odds)})


def test_layout_and_lines_without_words_stay_as_they_are():
    lines = ["", "  \t", "--- 42 ---", "    hi  ", "- one\ttwo", "12. first\u2028second"]
    expected = ["", "  \t", "--- 42 ---", "    HI  ", "- ONE\tTWO", "12. FIRST\u2028SECOND"]
    assert scripted(lambda text: [text.upper()]).rewrite(lines) == expected


def test_a_long_line_goes_sentence_by_sentence_and_an_endless_sentence_in_parts():
    model = scripted(
        lambda text: [text[0].upper() + text[1:].rstrip(".,") + "."], usual_tokens=8, most_tokens=30
    )
    assert model.rewrite(["we go.  they stay. " * 500]) == ["We go.  They stay. " * 500]
    assert model.rewrite(["we go, " * 500 + "ok"]) == ["We go, " + "we go, " * 499 + "ok."]


def test_the_best_output_that_keeps_the_numbers_wins():
    assert scripted(lambda _: ["Pay 150.", "Pay 15.", "15"]).rewrite(["pay 15"]) == ["Pay 15."]


def test_a_name_that_the_model_mangles_gets_a_stand_in():
    model = scripted(lambda text: [text.replace("pls", "Please").replace("Priya", "Prior")])
    assert model.rewrite(["pls see Priya"]) == ["Please see Priya"]


def test_a_line_that_loses_most_of_its_words_is_done_again_sentence_by_sentence():
    model = scripted(lambda text: [text.partition(".")[0].upper() + "."], usual_tokens=64)
    assert model.rewrite(["we go. they stay at home. you see us at noon."]) == [
        "WE GO. THEY STAY AT HOME. YOU SEE US AT NOON."
    ]


@pytest.mark.parametrize("output", ["", "on and on...", "No number."])
def test_without_a_sound_output_the_text_stays(output):
    assert scripted(lambda _: [output]).rewrite(["pay 15"]) == ["pay 15"]


def test_coverage_counts_the_letters_lost_and_added():
    assert letters_astray("sry, c u fri", "Sorry. See you.") == pytest.approx(4 + 0.3 * 7)
    # "abcd" stays in order, though the longest run in common is "xyz".
    assert letters_astray("xyz ab cd", "Ab, qcd xyz") == pytest.approx(3 + 0.3 * 4)
    assert letters_astray("It is late.", "It is late") > letters_astray("It is late.", "It is late!") == 0


def test_hypotheses_rank_by_log_probability_less_cost_over_length():
    found = [Written((5,), -2.0, 2), Written((6,), -3.0, 4)]
    assert ranked(found, 0) == ranked(found, 1, lambda tokens: 1.1 * (tokens == (6,))) == [(5,), (6,)]
    assert ranked(found, 1) == [(6,), (5,)]


def test_strength_prefers_an_output_that_has_the_style():
    def model(strength):
        return leaning(lambda _: ["so bad", "so good"], {"bad": -3, "good": 3}, strength=strength)

    assert [model(strength).rewrite(["bad"]) for strength in (0, 1)] == [["so bad"], ["so good"]]
    with pytest.raises(restyle.UserError, match="no word statistics"):
        leaning(lambda _: [], {}, strength=1)


def test_a_change_cost_prefers_the_smaller_edit():
    assert words_changed("the soup was cold", "the soup is always hot") == 2 + 3
    known = dict.fromkeys(["it", "is", "good"], 0)
    models = (leaning(lambda _: ["it is good", "so good"], known, change_cost=cost) for cost in (0.3, 0.4))
    assert [model.rewrite(["so bad"]) for model in models] == [["it is good"], ["so good"]]


def test_the_wording_of_the_styles_real_text_beats_a_likelier_output():
    outputs = ["we you will see", "we will see you"]
    subwords = tiny()[1]
    real = Fluency.learn([subwords.encode([text] * 30) for text in outputs], tiny()[0].vocabulary_size)
    models = (scripted(lambda _: outputs, tables={"fluency": fluency}) for fluency in (None, real))
    assert [model.rewrite(["we c u"])[0] for model in models] == outputs


def test_strength_draws_in_a_marker_that_the_input_lacks(toy_run):
    model = restyle.load(toy_run, "decode.strength=10", "decode.beam=1", "decode.fidelity=0")
    model.model.leaning.odds = {"tomorrow": 5}
    (written,), subwords = model.decoder.search(["we gonna c da car"], 1)[0], model.model.subwords
    assert "tomorrow" in subwords.decode(written.tokens)


def test_a_direction_that_was_not_trained_is_refused():
    with pytest.raises(restyle.UserError, match="trained to write formal, not informal"):
        scripted(lambda text: [text]).rewrite(["hi"], to="informal")


def test_a_strength_far_below_zero_keeps_the_inputs_own_words(toy_run):
    weak, usual = (
        restyle.load(toy_run, f"decode.strength={s}").rewrite(["we gonna buy it tmr"]) for s in (-10, 0)
    )
    assert usual == ["We will buy it tomorrow."]
    assert "gonna" in weak[0] or "tmr" in weak[0]


def test_a_coined_word_loses_to_the_inputs_own():
    assert scripted(lambda _: ["Thanks willelly.", "Thanks willstelly."]).rewrite(["thanks willstelly"]) == [
        "Thanks willstelly."
    ]


def test_a_sentence_that_has_the_style_stays_unless_a_change_is_far_likelier():
    model = leaning(lambda text: [f"{text},", text], {"shall": 9, "gonna": -9})
    assert model.rewrite(["we shall", "we gonna"]) == ["we shall", "we gonna,"]
