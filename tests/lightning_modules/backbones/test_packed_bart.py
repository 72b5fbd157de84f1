"""The packed generator and its search, against transformers on the folder that restyle saves."""

import pytest
import torch
import transformers

from datamodules.statistics.conventions import Conventions
from lightning_modules.backbones.packed_bart import FAMILIES
from lightning_modules.backbones.packed_layers import Dropout
from lightning_modules.backbones.packed_text import Text
from lightning_modules.backbones.pretrained import start_generator
from lightning_modules.config import DecodeConfig, ModelConfig
from lightning_modules.decoding.beam import ranked, search
from lightning_modules.model_folder import StyleModel
from restyle_io.errors import UserError
from tests.lightning_modules.tiny import CPU, END, hub_model, random_sentences, tiny_generator

STYLES = ["informal", "formal"]


def reloaded(generator, subwords, folder, decode=None):
    StyleModel(generator, subwords, STYLES, STYLES, Conventions()).save(
        folder / "model", decode or DecodeConfig()
    )
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(folder / "model")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_packed_batch_gives_the_log_probabilities_of_transformers(family, tmp_path):
    generator, subwords = tiny_generator(family)
    reference, tokens = reloaded(generator, subwords, tmp_path), generator.tokens
    sources, targets, styles = random_sentences(5, 1), random_sentences(5, 2), [0, 1, 1, 0, 1]
    ours = generator(
        Text.of(sources, CPU), torch.tensor(styles), Text.of(targets, CPU), generator.output_layer()
    )
    expected = [
        reference(
            input_ids=torch.tensor([[tokens.directions[style], *source]]),
            decoder_input_ids=torch.tensor([[*tokens.prefix, *target[:-1]]]),
        ).logits[0, len(tokens.prefix) - 1 :]
        for source, target, style in zip(sources, targets, styles, strict=True)
    ]
    words = slice(min(tokens.directions))
    torch.testing.assert_close(
        ours[:, words], torch.cat(expected).log_softmax(-1)[:, words], atol=1e-3, rtol=1e-5
    )


@pytest.mark.parametrize(("beam", "length_penalty"), [(1, 1.0), (3, 1.0), (10, 2.0)])
def test_search_finds_what_generate_finds(beam, length_penalty, tmp_path):
    generator, subwords = tiny_generator(end_bias=3.0 if beam == 1 else 2.0)
    decode = DecodeConfig(beam, length_penalty, prune=None)
    reference, sources = reloaded(generator, subwords, tmp_path, decode), random_sentences(24)
    found = [
        ranked(each, length_penalty)[0] for each in search(generator, sources, [1] * len(sources), decode)
    ]
    finished = [(source, best) for source, best in zip(sources, found, strict=True) if best[-1] == END]
    assert len({best for _, best in finished}) >= 4
    for source, best in finished:
        inputs = torch.tensor([[generator.tokens.directions[1], *source]])
        # One token past the limit keeps `generate` from closing a hypothesis that search calls a runaway.
        expected = reference.generate(inputs, max_length=2 * len(source) + 19)[0, 2:].tolist()
        assert list(best) == expected or END not in expected[: 2 * len(source) + 16]


def test_a_search_reports_each_tokens_log_probability():
    generator, _ = tiny_generator()
    source = random_sentences(1)
    for written in search(generator, source, [1], DecodeConfig(prune=None))[0]:
        target = Text.of([written.tokens], CPU)
        log_probs = generator(Text.of(source, CPU), torch.tensor([1]), target, generator.output_layer())
        assert written.log_probs == pytest.approx(target.pick(log_probs).tolist(), abs=1e-3)


def test_a_sentence_decodes_the_same_alone_and_in_any_batch():
    generator, _ = tiny_generator()
    sources, styles = random_sentences(12), [0, 1] * 6
    alone = [search(generator, [s], [c], DecodeConfig())[0] for s, c in zip(sources, styles, strict=True)]
    together = search(generator, sources, styles, DecodeConfig())
    assert [ranked(each, 1) for each in together] == [ranked(each, 1) for each in alone]


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.1)(torch.ones(20_001, 4))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.1] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_the_direction_tokens_start_well_apart():
    source, target = tiny_generator()[0].directions
    assert torch.cosine_similarity(source, target, dim=0) < 0.95


def test_a_summarisers_settings_and_short_table_are_left_behind(tmp_path):
    model, tokenizer = hub_model(missing_rows=1)
    model.generation_config.update(min_length=56, no_repeat_ngram_size=3, num_beams=4, length_penalty=2.0)
    model.save_pretrained(tmp_path / "cnn")
    tokenizer.save(str(tmp_path / "cnn" / "tokenizer.json"))
    (tmp_path / "cnn" / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    generator, subwords = start_generator(ModelConfig(name=str(tmp_path / "cnn")), STYLES, [], 0.0)
    settings = reloaded(generator, subwords, tmp_path, DecodeConfig(beam=1)).generation_config
    assert not settings.min_length
    assert not settings.no_repeat_ngram_size
    assert len(generator.shared.weight) == subwords.tokenizer.get_vocab_size()


def test_special_tokens_in_a_users_text_stay_text():
    generator, subwords = tiny_generator()
    text = "a <s> b </s> c <to:formal> <pad>"
    [ids] = subwords.encode([text])
    assert subwords.decode(ids) == text
    assert not set(ids[:-1]) & {END, *generator.tokens.banned}


def test_an_unreachable_model_is_a_users_error():
    with pytest.raises(UserError, match="model.name=no-such/model"):
        start_generator(ModelConfig(name="no-such/model"), STYLES, [], 0.0)
