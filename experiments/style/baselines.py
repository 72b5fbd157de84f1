"""The baselines that need no training (Section 4.4)."""

import re
from collections.abc import Sequence

_SPELLINGS = """u:you|ur:your|r:are|y:why|n:and|k:okay|ok:okay|ya:yes|yeah:yes|yep:yes|yup:yes|nope:no
|pls:please|plz:please|thx:thanks|cuz:because|cos:because|coz:because|b4:before|ppl:people|abt:about
|tho:though|thru:through|gonna:going to
|wanna:want to|gotta:have to|kinda:kind of|dunno:do not know|idk:I do not know
|btw:by the way|imo:in my opinion|tbh:to be honest|asap:as soon as possible|tmr:tomorrow|2day:today
|2nite:tonight|msg:message|i:I|im:I am|ive:I have|dont:do not|didnt:did not|doesnt:does not|isnt:is not
|cant:cannot|can't:cannot|won't:will not|let's:let us|it's:it is|that's:that is|what's:what is|he's:he is
|she's:she is|there's:there is|lol:|haha:|omg:"""
_WORDS = dict(entry.strip().split(":") for entry in _SPELLINGS.split("|"))
_CLITICS = {"n't": " not", "'m": " am", "'re": " are", "'ve": " have", "'ll": " will", "'d": " would"}


def formalise_by_rule(line: str) -> str:
    """Rules in the manner of Rao and Tetreault (2018): case, contractions, slang and punctuation."""
    text = (line.lower() if line.isupper() else line).replace("’", "'")
    text = re.sub(r"([a-z])\1{2,}", r"\1", text)
    text = re.sub(r"[\w']+", lambda word: _spell_out(word[0]), text)
    text = re.sub(r"\s*([.!?,])[.!?,]*(?=\s|$)", r"\1", " ".join(text.split())).lstrip(".!?, ")
    text = re.sub(r"(?:^|(?<=[.!?] ))[a-z]", lambda letter: letter[0].upper(), text)
    return f"{text}." if text[-1:].isalnum() else text


def _spell_out(word: str) -> str:
    if word.lower() in _WORDS:
        return _WORDS[word.lower()]
    clitic = next((clitic for clitic in _CLITICS if word.lower().endswith(clitic)), None)
    return _spell_out(word[: -len(clitic)]) + _CLITICS[clitic] if clitic else word


def baseline_outputs(
    inputs: Sequence[str], references: Sequence[Sequence[str]], styles: Sequence[str]
) -> dict[str, Sequence[str]]:
    """SimpleCopy, Target (the first reference) and, where formal text is wanted, the rules."""
    outputs = {"copy": inputs}
    if references:
        outputs["target"] = references[0]
    if all(style.casefold() == "formal" for style in styles):
        outputs["rules"] = list(map(formalise_by_rule, inputs))
    return outputs
