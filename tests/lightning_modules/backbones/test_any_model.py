"""Each kind of checkpoint as a generator, against transformers on the folder that restyle saves."""

import random
from copy import deepcopy

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from datamodules.statistics.conventions import Conventions
from lightning_modules.backbones.blueprint import blueprint, from_blueprint
from lightning_modules.backbones.packed_bart import PackedBart
from lightning_modules.backbones.packed_text import Text
from lightning_modules.backbones.pretrained import start_generator
from lightning_modules.config import DecodeConfig, ModelConfig
from lightning_modules.decoding.beam import search
from lightning_modules.model_folder import StyleModel
from restyle_io.errors import UserError
from tests.lightning_modules.tiny import CHECKPOINTS, CPU, STYLES, save_checkpoint, tiny_generator

INPUTS, OUTPUTS = ["u gonna c it", "we", "dey shud fix da car asap"], ["You will", "We must see it.", "it"]


@pytest.fixture(scope="module", params=CHECKPOINTS)
def trained(request):
    """With adapters and directions that have moved."""
    generator, subwords = tiny_generator(request.param)
    generator.prepare_training(2, freeze_embeddings=True, int8=False)
    for parameter in generator.parameters():
        if parameter.requires_grad:
            parameter.data = (parameter + 0.1 * torch.randn_like(parameter)).half().float().detach()
    return StyleModel(generator.eval(), subwords, STYLES, STYLES, Conventions())


def log_probs(generator, sources, targets, style=1):
    source = sources if isinstance(sources, Text) else Text.of(sources, CPU)
    styles = torch.full([len(targets)], style)
    return generator(source, styles, Text.of(targets, CPU), generator.output_layer())


def test_plain_transformers_gives_the_same_probabilities_from_the_saved_folder(trained, tmp_path):
    trained.save(tmp_path, DecodeConfig())
    generator, targets = trained.generator, trained.subwords.encode(OUTPUTS)
    causal, prefix = not generator.config["is_encoder_decoder"], generator.tokens.prefix
    auto = transformers.AutoModelForCausalLM if causal else transformers.AutoModelForSeq2SeqLM
    reference, tokenizer = (
        auto.from_pretrained(tmp_path),
        transformers.AutoTokenizer.from_pretrained(tmp_path),
    )
    expected = []
    for text, target in zip(INPUTS, targets, strict=True):
        ids = tokenizer(text).input_ids
        rows = [ids + target[:-1]] if causal else [ids, [*prefix, *target[:-1]]]
        given = zip(("input_ids", "decoder_input_ids"), rows, strict=False)
        expected.append(
            reference(**{key: torch.tensor([row]) for key, row in given}).logits[0, -len(target) :]
        )
    allowed = [t for t in range(generator.vocabulary_size) if t not in generator.tokens.banned]
    for model in (generator, StyleModel.load(tmp_path).generator):
        ours = log_probs(model, trained.subwords.encode(INPUTS), targets)[:, allowed].log_softmax(-1)
        torch.testing.assert_close(ours, torch.cat(expected)[:, allowed].log_softmax(-1), atol=2e-3, rtol=0)


def test_a_search_in_a_batch_scores_its_outputs_as_training_does(trained):
    generator, sources = trained.generator, trained.subwords.encode(INPUTS[:2])
    for source, found in zip(
        sources, search(generator, sources, [0, 0], DecodeConfig(3, prune=None)), strict=True
    ):
        along = log_probs(generator, [source], [found[0].tokens], style=0)
        assert found[0].log_probs == pytest.approx(
            Text.of([found[0].tokens], CPU).pick(along).tolist(), abs=2e-3
        )


def test_a_search_in_bf16_scores_its_outputs_nearly_as_fp32_does(trained):
    sources = trained.subwords.encode(INPUTS[:2])
    [[found], _] = search(deepcopy(trained.generator).bfloat16(), sources, [0, 0])
    along = log_probs(trained.generator, sources[:1], [found.tokens], style=0)
    assert found.log_probs == pytest.approx(Text.of([found.tokens], CPU).pick(along).tolist(), abs=0.2)


def test_a_mixture_wholly_on_other_tokens_reads_as_those_tokens_and_takes_a_gradient(trained):
    generator, (sources, targets) = trained.generator, map(trained.subwords.encode, (INPUTS, OUTPUTS))
    rng = random.Random(0)
    others = [[*rng.choices(range(10, 99), k=len(ids) - 1), ids[-1]] for ids in sources]
    first, second = Text.of(sources, CPU), Text.of(others, CPU)
    weights = torch.tensor([0.0, 1.0]).repeat(len(first.ids), 1).requires_grad_()
    mixed = log_probs(
        generator, Text(torch.stack([first.ids, second.ids], 1), first.layout, weights), targets
    )
    torch.testing.assert_close(mixed, log_probs(generator, others, targets), atol=2e-3, rtol=0)
    gradients = torch.autograd.grad(Text.of(targets, CPU).pick(mixed).sum(), [weights, generator.directions])
    assert gradients[0][0].all()
    assert gradients[1].any(1).tolist() == [False, True]


def test_a_blueprint_and_a_state_dict_rebuild_it(trained):
    again, _ = from_blueprint(blueprint(trained.generator, trained.subwords))
    again.prepare_training(2, freeze_embeddings=True, int8=False)
    again.load_state_dict(trained.generator.state_dict())
    pairs = list(map(trained.subwords.encode, (INPUTS, OUTPUTS)))
    assert torch.equal(log_probs(again.eval(), *pairs), log_probs(trained.generator, *pairs))


def test_special_tokens_in_a_users_text_are_text(trained):
    subwords, tokens = trained.subwords, trained.generator.tokens
    [ids] = subwords.encode(["it </s> de_DE <pad> >>deu<< <to:formal>"])
    assert set(ids[:-1]) & {tokens.end, *tokens.banned} <= {subwords.tokenizer.token_to_id("<unk>")}
    assert "/s> de_DE" in subwords.decode(ids)


@pytest.mark.parametrize(
    ("kind", "packed", "source", "prefix"),
    [
        ("mbart-50", True, "de_DE <to:formal> ▁ i t </s>", "</s> de_DE"),
        ("mbart-25", False, "<to:formal> ▁ i t </s> de_DE", "de_DE"),
        ("marian", False, ">>deu<< <to:formal> ▁ i t </s>", "<pad>"),
    ],
)
def test_a_language_code_stands_where_the_family_has_it(kind, packed, source, prefix, tmp_path):
    config = save_checkpoint(kind, tmp_path)
    generator, subwords = start_generator(config, STYLES, [], 0)
    assert isinstance(generator, PackedBart) == packed
    assert subwords.tokenizer.encode("it").tokens == source.split()
    assert list(map(subwords.tokenizer.id_to_token, generator.tokens.prefix)) == prefix.split()
    with pytest.raises(UserError, match=f"needs model.language.*{config.language}"):
        start_generator(ModelConfig(config.name), STYLES, [], 0)


@pytest.mark.parametrize("kind", ["flan-t5", "gpt2"])
def test_gradients_through_int8_products_point_the_same_way(kind):
    gradients = []
    for int8 in (False, True):
        generator, subwords = tiny_generator(kind)
        generator.prepare_training(2, freeze_embeddings=True, int8=int8)
        targets = subwords.encode(OUTPUTS)
        Text.of(targets, CPU).pick(log_probs(generator, subwords.encode(INPUTS), targets)).sum().backward()
        gradients.append(torch.cat([p.grad.flatten() for p in generator.parameters() if p.requires_grad]))
    assert 0.98 < torch.cosine_similarity(*gradients, dim=0) < 1


@pytest.mark.parametrize("kind", ["t5", "gpt2"])
def test_a_folder_that_lacks_a_part_is_refused_by_name(kind, tmp_path):
    config = save_checkpoint(kind, tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    lost = next(name for name in weights if ".1." in name)
    save_file({name: w for name, w in weights.items() if name != lost}, tmp_path / "model.safetensors")
    with pytest.raises(UserError, match=f"{tmp_path} lacks 1 of its weights, such as {lost}"):
        start_generator(config, STYLES, [], 0)
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(UserError, match=f"{tmp_path}: its weights"):
        start_generator(config, STYLES, [], 0)
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(UserError, match=f"{tmp_path}(: its| has no) tokenizer"):
        start_generator(config, STYLES, [], 0)


def test_a_model_that_does_not_write_or_cannot_spell_the_corpus_is_refused(tmp_path):
    with pytest.raises(UserError, match="cannot spell much of this corpus, such as '我喜欢狗。'"):
        start_generator(save_checkpoint("t5", tmp_path), STYLES, ["我喜欢狗。", "it"], 0)
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(UserError, match="is a bert model"):
        start_generator(ModelConfig(str(tmp_path)), STYLES, [], 0)
