"""Building a transformers model, and putting PEFT's adapters in and taking them out."""

from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from lightning_modules.backbones.lora import Factors, Frozen, adapted
from lightning_modules.backbones.packed_layers import Dropout
from restyle_io.hub import OWN_KERNELS

# What configs call the dropout on embeddings and on sublayers' outputs. Any other kind is turned off.
_DROPOUTS = {"dropout", "dropout_rate", "hidden_dropout", "hidden_dropout_prob", "resid_pdrop", "embd_pdrop"}


def model_class(config: transformers.PreTrainedConfig) -> Any:
    """None if such a model does not write text."""
    if config.is_encoder_decoder:
        return transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING.get(type(config), None)
    if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False):
        return None  # transformers would load it, and let it see the tokens that it is to predict
    return transformers.MODEL_FOR_CAUSAL_LM_MAPPING.get(type(config), None)


def quieten() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def build(settings: Mapping[str, Any], weights: Mapping[str, Tensor] | None, dropout: float) -> Any:
    quieten()
    rates = {
        key: float(dropout * (key in _DROPOUTS))
        for key, value in settings.items()
        if "drop" in key and isinstance(value, float)
    }
    config = transformers.CONFIG_MAPPING[settings["model_type"]].from_dict(deepcopy({**settings, **rates}))
    if weights is None:
        model = model_class(config)(config)
    else:
        model = model_class(config).from_pretrained(
            None, config=config, state_dict=dict(weights), dtype=torch.float32, **OWN_KERNELS
        )
    head = model.get_output_embeddings()
    if settings.get("tie_word_embeddings") is False:  # T5's family ties them whatever the config says
        head.weight = nn.Parameter(head.weight.detach().clone())
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout:
            model.set_submodule(name, Dropout(module.p))
        elif type(module) is NewGELUActivation:  # the same function, in one pass where it takes eight
            model.set_submodule(name, nn.GELU("tanh"))
    return model


def products(model: Any) -> dict[str, nn.Module]:
    """The layers' matrix products, by name."""
    head = model.get_output_embeddings()
    return {n: m for n, m in model.named_modules() if type(m) in (nn.Linear, Conv1D) and m is not head}


def add_adapters(model: Any, rank: int) -> None:
    """Freeze `model`, and give each product an adapter."""
    import peft

    targets = products(model)
    transposed = any(isinstance(module, Conv1D) for module in targets.values())
    config = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=list(targets), fan_in_fan_out=transposed)
    peft.inject_adapter_in_model(config, model)
    for module in map(model.get_submodule, targets):
        up, down = module.lora_B["default"].weight, module.lora_A["default"].weight
        module.forward = partial(adapted, product=module.base_layer, up=up, down=down)


def run_in_int8(model: Any) -> None:
    for module in products(model).values():
        module.forward = Frozen(module, isinstance(module, Conv1D))


def own_weights(model: Any) -> dict[str, Tensor]:
    """Each weight once, under its first name, without PEFT's."""
    named = {
        id(weight): (name, weight) for name, weight in reversed(model.state_dict(keep_vars=True).items())
    }
    return {name.replace(".base_layer.", "."): w for name, w in named.values() if ".lora_" not in name}


def factors(model: Any) -> dict[str, Factors]:
    found = {}
    for name, module in model.named_modules():
        if hasattr(module, "lora_A"):
            up, down = module.lora_B["default"].weight, module.lora_A["default"].weight
            found[f"{name}.weight"] = (down.T, up.T) if isinstance(module.base_layer, Conv1D) else (up, down)
    return found
