"""Each shortcut of the rewriter against the plain computation."""

import random
from types import SimpleNamespace

import pytest
import torch

import restyle
from datamodules.statistics.word_rates import learn_word_rates
from datamodules.subwords import Subwords, learn_subwords
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding import beam as searching
from lightning_modules.decoding.beam import ranked
from lightning_modules.decoding.drafts import draft
from lightning_modules.decoding.kv_cache import TreeCache
from lightning_modules.decoding.shortlist import Shortlist
from lightning_modules.generator import OutputLayer
from tests.lightning_modules.tiny import random_sentences, tiny_generator
from tests.toy import toy_pairs


@pytest.mark.parametrize(
    ("written", "guess"),
    [([], [5, 6, 7]), ([5, 6], [7, 8, 9]), ([5, 99], [7, 8, 9]), ([5, 99, 98, 7], [8, 9]), ([8, 9], [])],
)
def test_a_draft_picks_the_source_up_again_after_an_edit(written, guess):
    assert draft([5, 6, 7, 8, 9, 2], written, 3) == guess


@pytest.mark.parametrize("beam", [1, 4])
def test_drafts_save_passes_and_change_nothing(beam, monkeypatch):
    generator, _ = tiny_generator()
    sources, config, passes, read = random_sentences(8), DecodeConfig(beam=beam), [], TreeCache.read
    monkeypatch.setattr(TreeCache, "read", lambda self, nodes: passes.append(len(nodes)) or read(self, nodes))

    def run(tokens_a_pass, guess):
        passes.clear()
        monkeypatch.setitem(searching._TOKENS_A_PASS, "cpu", tokens_a_pass)
        monkeypatch.setattr(searching, "draft", guess)
        return [ranked(searching.search(generator, [s], [1], config)[0], 1) for s in sources], len(passes)

    plain, plain_passes = run(1, draft)
    assert run(40, draft)[0] == plain
    answers = {tuple(source): found[0] for source, found in zip(sources, plain, strict=True)}
    found, few_passes = run(40, lambda source, written, n: answers[tuple(source)][len(written) :][:n])
    assert found == plain
    assert few_passes < plain_passes or beam > 1  # a wider beam also waits on rivals that no draft foresees


def test_rivals_that_rejoin_the_greedy_output_save_reading_and_lose_nothing_if_two_tokens_decide(monkeypatch):
    """In a model of trigrams, what a rival borrows is exact, so the plain beam is an independent answer."""
    generator, _ = tiny_generator()
    end, reads = generator.tokens.end, []

    def read(nodes):
        reads.extend(nodes)
        logits = torch.full((len(nodes), generator.vocabulary_size), -30.0)
        for row, (*_, before, last) in zip(logits, ([0, *node.tokens] for node in nodes), strict=True):
            rng, place = (
                random.Random(f"{seed} {before} {last}"),
                max(last // 4, 1),
            )  # four tokens for each place
            row[4 * place + 4 : 4 * place + 8] = torch.tensor([2.0, 0, 0, 0]) + torch.tensor(
                [rng.gauss(0, 0.7) for _ in range(4)]
            )
            row[end] = 30 if place == 12 else -30
        return logits

    monkeypatch.setattr(generator, "reader", lambda *_: SimpleNamespace(read=read, branches=True))
    monkeypatch.setitem(searching._TOKENS_A_PASS, "cpu", 1)
    output = OutputLayer(torch.arange(generator.vocabulary_size), lambda logits, _: logits)
    for seed in range(5):  # noqa: B007
        found = []
        for rejoin in (None, 2):
            reads.clear()
            found.append(
                (
                    searching.search(generator, [[5, end]], [1], DecodeConfig(rejoin=rejoin), output),
                    len(reads),
                )
            )
        (plain, many), (rejoined, few) = found
        assert rejoined == plain
        assert len(plain[0]) > 1
        assert few < many


def test_a_sentence_may_use_its_own_rare_tokens_but_not_its_neighbours():
    generator, subwords = tiny_generator()
    output = Shortlist(generator, subwords, common=[2], int8=False).output_layer(["z", "q"], {}, 0)
    possible = output.logits(torch.randn(2, 16), [0, 1]).isfinite()
    first, second = ({subwords.decode([token]) for token in output.ids[row].tolist()} for row in possible)
    assert (first, second) == ({"", "z", "Z"}, {"", "q", "Q"})


def test_fidelity_adds_the_log_of_each_tokens_rate_in_the_training_pairs():
    generator, _ = tiny_generator()
    subwords = Subwords(learn_subwords(["u You today q"] * 2, 300), end=2)
    lexicon = learn_word_rates(["u x", "u y", "u z", "z"], ["You x", "You y", "z", "z."], subwords)
    tokens = [ids[0] for ids in subwords.encode(["u", "You", "today", "q"])]
    shortlist, states = Shortlist(generator, subwords, tokens, int8=False), torch.randn(1, 16)
    plain, biased = (
        shortlist.output_layer(["u tdy"], lexicon, weight).logits(states, [0]) for weight in (0, 2)
    )
    assert ((biased - plain)[0, :4] / 2).exp().tolist() == pytest.approx([1 / 4, 2 / 3, 0.3, 0.001], rel=1e-3)


@pytest.mark.parametrize("precision", ["auto", "bf16", "fp32"])
def test_every_precision_rewrites_the_toy_task(precision, toy_run):
    informal, formal = map(list, zip(*toy_pairs()[900:930], strict=True))
    assert restyle.load(toy_run, f"decode.precision={precision}").rewrite(informal) == formal


def test_batches_on_several_threads_give_the_same_lines_in_order(toy_run, monkeypatch, request):
    monkeypatch.setattr("lightning_modules.hardware._CPU_BATCH_TOKENS", 60)
    request.addfinalizer(lambda: torch.set_num_threads(1))
    torch.set_num_threads(2)
    informal, formal = map(list, zip(*toy_pairs()[900:930], strict=True))
    assert restyle.load(toy_run).rewrite(informal) == formal
    assert torch.get_num_threads() == 2
