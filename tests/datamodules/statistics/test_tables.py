from datamodules.corpus import Corpus, Pairs
from datamodules.statistics.conventions import Conventions, observe
from datamodules.statistics.edits import learn_edits
from datamodules.statistics.style_odds import StyleOdds
from datamodules.statistics.word_rates import ANY_WORD, learn_word_rates, merged_rates
from datamodules.subwords import Subwords, learn_subwords


def habits_of(source, target):
    return observe(Corpus(Pairs(source, target, [0] * len(source)), [], [], ([], []), []), [5])


def test_input_is_put_in_the_form_of_a_tokenised_lower_cased_corpus():
    habits = habits_of(["it 's bad , sadly ."], ["it is n't bad ."])
    conformed = habits.conform("It wasn't GOOD (really), see https://example.com/A.")
    assert conformed == "it was n't good ( really ) , see https://example.com/A ."
    assert habits.conform(conformed) == conformed


def test_a_habit_of_only_one_style_is_left_to_the_model():
    assert habits_of(["hi , you"], ["Hello, you."]) == Conventions(usual_tokens=5, most_tokens=64)


def test_spans_that_the_corpus_itself_rewrites_are_changeable():
    habits = habits_of(["go 2 bed at 11", "me 2 at 11"], ["Go to bed at 11.", "Me too, at 11."])
    assert habits.changeable == [[], ["2"]]
    assert habits_of(["hi ben"] * 2, ["Hello, Ben."] * 2).changeable == [["Ben"], []]


def test_a_shout_is_lower_cased_only_on_the_way_on_which_the_corpus_calms_shouts():
    habits, shout = habits_of(["WHERE R U"] * 3, ["Where are you?"] * 3), "PAY IT NOW"
    assert [habits.calm(shout, way, str.lower) for way in (0, 1)] == [shout, "pay it now"]
    assert habits.calm("ask the BBC now", 1, str.lower) == "ask the BBC now"


def tables_of(sources, targets):
    rates = learn_word_rates(sources, targets, Subwords(learn_subwords(["ring me"], 260), 2))
    return (
        habits_of(sources, targets),
        learn_edits(sources, targets),
        rates,
        StyleOdds.learn([sources, targets]),
    )


def test_no_table_holds_a_literal_of_the_training_text():
    stored = repr(tables_of(["ring 91234567 or zed@quux.org k"] * 5, ["Please ring me."] * 5))
    assert "ring" in stored and not any(part in stored for part in ("91234567", "zed", "quux"))


def test_a_pair_too_long_to_train_on_is_not_counted():
    assert (
        tables_of(["u go", "a b " * 2000], ["You go", "b c " * 2000])[1:3]
        == tables_of(["u go"], ["You go"])[1:3]
    )


def test_a_few_new_pairs_add_to_a_parents_tables_and_take_nothing_away():
    parent = Conventions(usual_tokens=30, changeable=[[], ["2"]], calms=[False, True])
    merged = parent.merged(Conventions(lowercase=True, most_tokens=200, changeable=[["Bo"], ["4"]]))
    assert merged == Conventions(False, False, False, 30, 200, [["Bo"], ["2", "4"]], [False, True])
    assert StyleOdds({"u": -3}).merged(StyleOdds({"u": -1, "eod": -1})).odds == {"u": -3, "eod": -1}
    old = {ANY_WORD: [(1, 0.01)], "u": [(2, 0.9)], "b4": [(3, 0.8)]}
    new = {ANY_WORD: [(1, 0.2), (6, 0.1)], "u": [(2, 0.5), (4, 0.3)], "eod": [(5, 1.0)]}
    assert merged_rates(old, new) == old | new | {ANY_WORD: [(1, 0.01), (6, 0.1)], "u": [(2, 0.9), (4, 0.3)]}
