"""A model as one small file, and the folder that it is made from."""

import json

import pytest
import torch
from safetensors.torch import load_file, save_file

from datamodules.statistics.conventions import Conventions
from datamodules.statistics.style_odds import StyleOdds
from lightning_modules.backbones.pretrained import start_generator
from lightning_modules.config import DecodeConfig, ModelConfig
from lightning_modules.exported import export_files
from lightning_modules.model_folder import StyleModel
from restyle_io.bundle import write_bundle
from restyle_io.errors import UserError
from tests.lightning_modules.tiny import STYLES, save_checkpoint, tiny_generator


def trained(config, folder, rank=2, styles=STYLES):
    generator, subwords = start_generator(config, styles, [], 0)
    generator.prepare_training(rank, freeze_embeddings=bool(rank), int8=False)
    for parameter in generator.parameters():
        parameter.data = parameter.data + parameter.requires_grad * 0.05 * torch.randn_like(parameter)
    StyleModel(generator, subwords, styles, styles, Conventions()).save(folder, DecodeConfig())
    return folder


def exported(folder, *started_from):
    """The file, the size of its weights as a share of the folder's, and their largest error."""
    files, path = export_files(folder, *started_from), folder.with_suffix(".restyle")
    write_bundle(path, files)
    whole, again = load_file(folder / "model.safetensors"), StyleModel.load(path).generator.hub_weights()
    share = len(files["model/changes.safetensors"]) / (folder / "model.safetensors").stat().st_size
    return path, share, max((whole[name] - again[name]).abs().max().item() for name in whole)


@pytest.fixture
def base(tmp_path):
    return save_checkpoint("mbart-50", tmp_path / "base", d_model=64, encoder_ffn_dim=96, decoder_ffn_dim=96)


@pytest.mark.parametrize(("kind", "sizes"), [("mbart-50", {"d_model": 64}), ("gpt2", {"n_embd": 64})])
def test_adapters_over_their_base_give_the_very_same_weights(kind, sizes, tmp_path):
    _, share, error = exported(trained(save_checkpoint(kind, tmp_path / "base", **sizes), tmp_path / "model"))
    assert share < 0.15
    assert error == 0


def test_a_model_that_went_on_from_an_exported_one_is_still_small(base, tmp_path):
    parent, *_ = exported(trained(base, tmp_path / "parent"))
    _, share, error = exported(
        trained(ModelConfig(str(parent)), tmp_path / "child", styles=["formal", "curt"])
    )
    assert share < 0.15
    assert error < 1e-3


def test_a_run_that_kept_neither_its_adapters_nor_its_bases_name_is_still_small(base, tmp_path):
    folder = trained(base, tmp_path / "model")
    card = json.loads((folder / "restyle.json").read_text())
    (folder / "restyle.json").write_text(
        json.dumps({key: card[key] for key in card.keys() - {"base", "packed"}})
    )
    (folder / "adapters.npz").unlink()
    (tmp_path / "config.yaml").write_text(json.dumps({"model": {"name": base.name}}))
    _, share, error = exported(folder, str(tmp_path))
    assert share < 0.15
    assert error < 1e-3


def test_a_model_trained_in_every_weight_is_stored_whole_and_needs_no_base(base, tmp_path):
    path, share, error = exported(trained(base, tmp_path / "model", rank=None))
    assert share > 0.9
    assert error == 0
    (tmp_path / "base/model.safetensors").unlink()
    assert StyleModel.load(path).styles == STYLES


def test_a_base_that_has_changed_or_gone_is_named(base, tmp_path):
    path, *_ = exported(trained(base, tmp_path / "model"))
    weights = tmp_path / "base/model.safetensors"
    save_file({name: 1.01 * weight for name, weight in load_file(weights).items()}, tmp_path / "other")
    (tmp_path / "other").replace(weights)
    with pytest.raises(UserError, match=f"other weights than {base.name}"):
        StyleModel.load(path)
    weights.unlink()
    with pytest.raises(UserError, match=f"only its changes to the model {base.name}"):
        StyleModel.load(path)


def test_literals_in_the_tables_stay_behind(tmp_path):
    private = ["5550142", "kim@example.com", "www.example.com/a", "@kim"]
    model = StyleModel(*tiny_generator(), STYLES, STYLES, Conventions(changeable=[[], ["2", *private]]))
    model.lexicons = [{}, {word: [(5, 0.5)] for word in ["b4", *private]}]
    model.edits = [{}, {" u": " you"} | {f" x{i}": f" {word}" for i, word in enumerate(private)}]
    model.leaning = StyleOdds({"gr8": -1} | {f"call {word}": 1 for word in private})
    model.save(tmp_path / "model", DecodeConfig())
    shared = StyleModel.load(exported(tmp_path / "model")[0])
    assert shared.habits.changeable[1] == ["2"]
    assert [[*table] for table in (shared.lexicons[1], shared.edits[1], shared.leaning.odds)] == [
        ["b4"],
        [" u"],
        ["gr8"],
    ]


def test_saving_replaces_all_of_an_earlier_model_and_nothing_else(tmp_path):
    model = StyleModel(*tiny_generator(), STYLES, STYLES, Conventions(), tuned={"coverage": 0.5})
    model.save(tmp_path / "model", DecodeConfig())
    assert StyleModel.load(tmp_path / "model").tuned == {"coverage": 0.5}
    model.tuned = {}
    model.save(tmp_path / "model", DecodeConfig())
    assert StyleModel.load(tmp_path / "model").tuned == {}
    with pytest.raises(UserError, match="not a restyle model"):
        model.save(tmp_path, DecodeConfig())
