"""The samples and the formaliser in the package. Running it needs BART, which tests do not fetch."""

from dataclasses import replace

import pytest

from datamodules.corpus import fingerprint
from datamodules.readers.style import read_corpus
from experiments.loading import load_config
from experiments.runs.folder import RunFolder


@pytest.mark.parametrize(("preset", "least"), [("demo", 2000), ("formality", 19_500)])
def test_a_sample_is_read_whole_and_holds_out_what_it_does_not_train_on(preset, least):
    corpus = read_corpus(load_config(preset).data, 1)
    held = {fingerprint(line) for one in corpus.valid + corpus.test for line in one.inputs}
    assert len(corpus.train) >= least
    assert len(held) >= 80 and held.isdisjoint(map(fingerprint, corpus.train.source))


def test_the_shipped_formaliser_is_small_and_has_the_settings_of_its_preset():
    shipped, preset = RunFolder("formality"), load_config("formality")
    assert shipped.path.stat().st_size < 15_000_000
    idle = {"unlabeled_every": preset.train.unlabeled_every}  # its recipe has no such loss
    assert (replace(shipped.config().train, **idle), shipped.config().decode) == (preset.train, preset.decode)
