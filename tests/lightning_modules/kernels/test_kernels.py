"""The compiled kernels against torch's own operations."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from lightning_modules.backbones.lora import add_adapters
from lightning_modules.backbones.packed_bart import PackedBart
from lightning_modules.backbones.packed_layers import Attention
from lightning_modules.backbones.packed_text import Text
from lightning_modules.hardware import decoding_precision
from lightning_modules.kernels import int8_tile, topk, tree_attention
from lightning_modules.kernels.int8_linear import quantise
from lightning_modules.kernels.int8_matmul import Int8Product
from tests.lightning_modules.products import check_products
from tests.lightning_modules.tiny import CPU, random_sentences, tiny_generator

needs_int8 = pytest.mark.skipif(decoding_precision("auto", CPU) != "int8", reason="needs an x86 CPU")


@pytest.fixture(params=[1, 2])
def threads(request):
    torch.set_num_threads(request.param)
    yield
    assert torch.get_num_threads() == request.param
    torch.set_num_threads(1)


@needs_int8
def test_an_int8_product_is_close_and_independent_of_its_batch(threads):
    check_products()


@needs_int8
def test_an_int8_product_is_rounded_to_the_last_bit_as_stored_runs_had_it():
    """Each row here is one number times whole levels, so the integer sums are known."""
    torch.manual_seed(0)
    levels, unit = torch.randint(256, (7, 64)), torch.rand(7, 1)
    levels[:, :2] = torch.tensor([0, 255])
    product = Int8Product(torch.randn(64, 64), bias := torch.randn(64))
    weights = torch.from_numpy(product._weights).transpose(1, 2).reshape(64, 64).long()
    scale, sums = torch.from_numpy(product._terms)[:, 1].flatten(), (levels @ weights.T).float()
    step = (255 * unit) * torch.tensor(1 / 255)  # the range, as the kernel divides it
    swapped = torch.arange(64) // (int8_tile.CPU.lanes if int8_tile.CPU.dot else 8) % 2 == 1
    exact = torch.where(swapped, (sums * step).double() * scale, (sums * scale).double() * step) + bias
    assert torch.equal(product(levels * unit), exact.float())


@needs_int8
def test_the_widest_tile_is_right_with_its_instruction_spelt_out(tmp_path):
    """Few machines have every instruction set, so this puts plain arithmetic in the place of VNNI's."""
    program = """
from unittest.mock import patch
from llvmlite import ir
import lightning_modules.kernels.compiled  # so that numba itself sees the real CPU
with patch("numba.core.codegen.get_host_cpu_features", lambda: "+avx512vnni"):
    from lightning_modules.kernels import int8_tile

def spelt_out(self, name, result, *arguments, real=int8_tile._Tile.invoke_named):
    if name != int8_tile.CPU.dot:
        return real(self, name, result, *arguments)
    octets, wide = (ir.VectorType(ir.IntType(bits), 64) for bits in (8, 32))
    sums, unsigned, signed = arguments
    unsigned, signed = self.bitcast(unsigned, octets), self.bitcast(signed, octets)
    each = self.mul(self.zext(unsigned, wide), self.sext(signed, wide))
    for byte in range(4):
        sums = self.add(sums, self.shuffle_vector(each, each, result(list(range(byte, 64, 4)))))
    return sums

int8_tile._Tile.invoke_named = spelt_out
assert (int8_tile.ROWS, int8_tile.COLUMNS) == (8, 32)
from tests.lightning_modules.products import check_products
check_products()
"""
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, check=True
    )


@pytest.mark.parametrize(
    ("compiled", "stored"), [(True, torch.float32), (True, torch.bfloat16), (False, torch.float32)]
)
def test_attention_along_trails_is_softmax_over_each_trail(compiled, stored, threads, monkeypatch):
    monkeypatch.setattr(tree_attention, "is_for_kernels", lambda _: compiled)
    torch.manual_seed(0)
    queries, memory, lengths = 3 * torch.randn(3, 24), torch.randn(6, 48).to(stored), np.array([3, 1, 4])
    slots = tree_attention.ancestors(np.array([3, 0, 5]), lengths, parents=np.array([0, 0, 0, 1, 2, 4]))
    found = tree_attention.Trails(slots, lengths).attend(Attention(24, 2), queries, memory)
    for query, trail, mixed in zip(queries, [[0, 1, 3], [0], [0, 2, 4, 5]], found, strict=True):
        keys, values = memory[trail].float().view(-1, 2, 2, 12).unbind(1)
        weights = (torch.einsum("hd,shd->hs", query.view(2, 12), keys) / 12**0.5).softmax(1)
        torch.testing.assert_close(mixed, torch.einsum("hs,shd->hd", weights, values).flatten())


@pytest.mark.parametrize("compiled", [True, False])
def test_the_likeliest_tokens_leave_out_the_banned_but_share_the_softmax_with_them(compiled, monkeypatch):
    monkeypatch.setattr(topk, "is_for_kernels", lambda _: compiled)
    torch.manual_seed(0)
    logits, ids = 5 * torch.randn(7, 333), torch.arange(333) + 10
    logits[:, 5], ids[5], logits[0, 100:] = 20, -1, -torch.inf
    for row, found in zip(logits.log_softmax(1), topk.likeliest(logits, ids, 4), strict=True):
        best = sorted(zip(row.tolist(), ids.tolist(), strict=True), reverse=True)
        expected = [option for option in best if option[1] >= 0][:4]
        assert np.array(found) == pytest.approx(np.array(expected), abs=1e-4)


def _log_probs(generator):
    source, target = (Text.of(random_sentences(6, seed), CPU) for seed in (0, 1))
    return generator(source, torch.ones(6, dtype=torch.long), target, generator.output_layer()), target


@needs_int8
@pytest.mark.parametrize("family", ["bart", "mbart"])
@torch.no_grad()
def test_a_quantised_model_gives_nearly_the_same_probabilities(family):
    generator, _ = tiny_generator(family)
    exact, _ = _log_probs(generator)
    quantise(generator)
    assert F.kl_div(_log_probs(generator)[0], exact, log_target=True, reduction="batchmean") < 0.01


def _adapted(int8):
    generator, _ = tiny_generator()
    torch.manual_seed(0)
    add_adapters(generator, 4, int8)
    for name, parameter in generator.named_parameters():
        if name.endswith(".up"):
            parameter.data.normal_(std=0.1)
    return generator


def test_adapters_start_as_no_change_and_are_saved_as_plain_matrices():
    generator, _ = tiny_generator()
    before, _ = _log_probs(generator)
    add_adapters(generator, 4, int8=False)
    torch.testing.assert_close(_log_probs(generator)[0], before)
    adapted = _adapted(int8=False)
    saved = PackedBart(adapted.config, adapted.tokens, adapted.hub_weights()).eval()
    assert adapted.hub_weights().keys() == saved.hub_weights().keys()
    torch.testing.assert_close(_log_probs(saved)[0], _log_probs(adapted)[0], atol=0.01, rtol=1e-3)
    assert not torch.allclose(_log_probs(saved)[0], before, atol=0.1)


@needs_int8
def test_gradients_through_int8_matrices_point_the_same_way():
    gradients = []
    for generator in map(_adapted, (False, True)):
        log_probs, target = _log_probs(generator)
        F.nll_loss(log_probs, target.ids).backward()
        gradients.append(torch.cat([p.grad.flatten() for p in generator.parameters() if p.requires_grad]))
    assert torch.cosine_similarity(*gradients, dim=0) > 0.98
