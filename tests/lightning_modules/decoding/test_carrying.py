"""All that is not prose goes around the model, and does not change the rewrite."""

import random

import pytest
import regex

import restyle
from restyle_text.glossary import Glossary
from tests.lightning_modules.decoding.scripts import formalise, scripted
from tests.literals import random_literal

FRAMES = ["pls send {} b4 noon", "{} is gonna fail", "i dont like {}", "u got {}, r u ok?", "its ({}) lol"]


@pytest.mark.parametrize("family", ["bart", "t5"])
def test_a_literal_comes_back_where_a_plain_word_would_stand(family):
    rng, model = random.Random(0), scripted(family=family)
    cases = [(rng.choice(FRAMES), random_literal(rng)) for _ in range(300)]
    plain = dict(zip(FRAMES, model.rewrite([frame.format("Bo") for frame in FRAMES]), strict=True))
    outputs = model.rewrite([frame.format(literal) for frame, literal in cases])
    for (frame, literal), output in zip(cases, outputs, strict=True):
        is_emoji = regex.fullmatch(r":\w+:|.?[\p{So}\u20e3\ufe0f].*", literal) and "°" not in literal
        wanted = plain[frame].replace(" Bo.", ". Bo") if is_emoji else plain[frame]
        assert output.casefold() == wanted.replace("Bo", literal).casefold() and literal in output


def test_a_real_model_that_was_never_taught_them_keeps_each_literal_once(toy_run):
    rng = random.Random(1)
    cases = [(random_literal(rng), random_literal(rng)) for _ in range(20)]
    lines = [f"we gonna buy {first} tmr n c {second}" for first, second in cases]
    for line, pair, output in zip(lines, cases, restyle.load(toy_run).rewrite(lines), strict=True):
        assert [output.count(literal) for literal in pair] == [line.count(literal) for literal in pair]


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("c u 2nite b4 8 w/ Jo", "C you tonight before 8 with Jo."),
        ("u got %d new msgs, {user}", "You got %d new msgs, {user}."),
        ("no. 5 is in the U.S.", "no. 5 is in the U.S."),
        ("ur key is Hunter2!", "Your key is Hunter2!"),
        ("mail a@b.org <mailto:a@b.org> pls", "Mail a@b.org <mailto:a@b.org> please."),
        ("u and Al &amp; Bo and i", "You and Al &amp; Bo and I."),
        ("u win😂 i lose", "You win😂 I lose."),
        ("⭐ u win! 🎉 #yes", "⭐ You win! 🎉 #yes"),
        ("u win 😂😂 #yes", "You win. 😂😂 #yes"),
        ("i want a 🍕", "I want a 🍕."),
        ("i don&#x27;t know", "I do not know."),
        ("its ﬂoo\xadded\u200b 𝐛𝐚𝐝𝐥𝐲", "It is flooded badly."),
        ("It is ﬂoo\xadded,  Ren&eacute;.", "It is ﬂoo\xadded,  Ren&eacute;."),
        ("its *rly* bad lol", "It is *really* bad."),
        ("**dont** touch it", "**Do not** touch it."),
        ("*im* gonna ~~go~~ _2nite_", "*I am* going to ~~go~~ _tonight_."),
        ("see [ur **own** docs](a.io/x_(y)) pls", "See [your **own** docs](a.io/x_(y)) please."),
        ("<p><b>u r late</b></p>", "<p><b>You are late.</b></p>"),
        ('he said "u r late!" (im not)', 'He said "you are late!" (I am not).'),
        ("{\\an8}<i>u r late", "{\\an8}<i>You are late."),
        ("u r late *lol* again", "You are late *lol* again."),
        ("> - [x] u r late<br>im not", "> - [x] You are late.<br>I am not."),
        ("| u win | 3 | i lose |", "| You win. | 3 | I lose. |"),
        ("u \ufffc r \ud83d \ufff9", "You \ufffc are \ud83d \ufff9."),
    ],
)
def test_kinds_of_text(line, output):
    assert scripted().rewrite([line]) == [output]


def test_marks_never_change_the_rewrite_and_stay_around_their_words():
    rng, model = random.Random(0), scripted()
    pairs = [("*", "*"), ("**", "**"), ("<a href='x'>", "</a>"), ("[", "](u.rl)"), ("(", ")"), ("“", "”")]
    for _ in range(100):
        words = rng.sample(["u", "dont", "gonna", "see", "rly", "cats", "2nite", "pls", "im", "go"], 6)
        start, end = sorted(rng.sample(range(1, 6), 2))
        opening, closing = rng.choice(pairs)
        parts = [" ".join(part) for part in (words[:start], words[start:end], words[end:])]
        [output] = model.rewrite([f"{parts[0]} {opening}{parts[1]}{closing} {parts[2]}"])
        before, inside, after = (formalise(part)[0].lower() for part in parts)
        assert output.lower() == f"{before[:-1]} {opening}{inside[:-1]}{closing} {after}"


def test_a_pair_closes_before_a_sentence_that_the_model_starts():
    model = scripted(lambda _: ["My friend is a doctor. He says so."])
    assert model.rewrite(["my friend is a *doc* says so"]) == ["My friend is a *doctor*. He says so."]


def test_a_model_that_copies_gives_back_any_line():
    rng, model = random.Random(0), scripted(lambda text: [text])
    parts = [
        *"ab .,*_`'\"()[]{}<>&|\\\t5$-我é\xad⭐\0",
        " ",
        " ",
        "hi",
        "<b>",
        "</b>",
        "&amp;",
        "&nbsp;",
        "](x)",
    ]
    lines = ["".join(rng.choices(parts, k=rng.randrange(25))) for _ in range(600)]
    assert model.rewrite(lines) == lines


def test_what_a_tokenizer_cannot_spell_is_carried_even_without_protection():
    model = scripted(family="t5", decode={"protect": False})
    assert model.rewrite(["u r in España ~ im not"]) == ["You are in España ~ I am not."]


def test_a_tokenised_model_reads_lower_case_stand_ins():
    model = scripted(lambda text: [text.replace("bad", "good")], lowercase=True, spaced_marks=True)
    assert model.rewrite(["Bad ( so bad ), see A.org/B."]) == ["good ( so good ) , see A.org/B ."]


def test_a_glossary_is_honoured_in_any_case_but_not_within_a_literal():
    terms = {"gonna": None, "client": "customer", "c++": "C++", "u there?": "Are you available?"}
    lines = ["CLIENT is gonna call the Client's c++ guy", "U there? see client.py pls", "clients"]
    assert scripted().rewrite(lines, glossary=Glossary(terms)) == [
        "customer is gonna call the customer's C++ guy.",
        "Are you available? See client.py please.",
        "Clients.",
    ]


def test_a_label_is_not_made_into_a_sentence():
    model = scripted(lambda text: [f"I am {text}."], tables={"seen": [5], "lexicons": [{}, {"busy": []}]})
    assert model.rewrite(["invoice", "order status", "busy"]) == ["invoice", "order status", "I am busy."]


def test_only_a_misspelt_label_may_become_other_words():
    model = scripted(lambda _: ["Amending."], words="is pending", tables={"seen": [5]})
    assert model.rewrite(["pending", "ammending"]) == ["pending", "Amending."]


def test_acronyms_and_names_keep_their_case_in_a_shout():
    model = scripted(lambda t: [t.replace("FBI", "Fbi")], words="the FBI calls Rome", calms=[False, True])
    assert model.rewrite(["THE FBI CALLS AT&T, ROME"]) == ["the FBI calls AT&T, Rome"]


def test_without_protection_a_line_goes_to_the_model_as_it_is():
    model = scripted(decode={"protect": False}, usual_tokens=4, most_tokens=4, calms=[True, True])
    model.rewrite(lines := ["WHERE R U NOW", "- we go. see *a.org*, $5"])
    assert model.decoder.read == lines
