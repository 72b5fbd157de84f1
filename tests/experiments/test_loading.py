import pytest

from experiments.loading import load_config
from restyle_io.errors import UserError
from tests.toy import write


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("train.learning_rate=1", "Unknown setting train.learning_rate"),
        ("data.rot=x", "Did you mean data.root"),
        ("trian.lr=1", "Did you mean train.lr"),
        ("beam=4", "Did you mean decode.beam"),
        ("seed.x=4", "Unknown setting seed.x"),
        ("train.lr", "Expected key=value"),
        ("train.lr=fast", "train.lr=fast"),
        ("train.lr=nan", "must be above 0"),
        ("decode.beam=0", "decode.beam=0 must be at least 1"),
        ("loss.relaxation=gumbel", "straight-through"),
        ("recipe=lmm", "not one of base, best, cnn, lm, lm-mmi, paper"),
        ("train=3", "train is a group"),
    ],
)
def test_a_bad_setting_is_named(word, message):
    with pytest.raises(UserError, match=message):
        load_config("style", [word])


@pytest.mark.parametrize(
    "text", ["no", "007", "None", "1e3", "a=b", "${oc.env:HOME}", "a\\${b}\\", "[x]", "???"]
)
def test_a_name_stays_as_typed(text):
    assert load_config("style", [f"data.source={text}"]).data.source == text


def test_the_words_of_a_sweep_agent_are_understood():
    config = load_config("style", ["--train.lr=1e-05", "train.clip=None", "loss={'on_parallel': True}"])
    assert (config.train.lr, config.train.clip, config.loss.on_parallel) == (1e-5, None, True)


def test_each_trial_of_a_sweep_gets_its_own_folder(monkeypatch):
    monkeypatch.setenv("WANDB_SWEEP_ID", "s")
    monkeypatch.setenv("WANDB_RUN_ID", "trial")
    assert load_config("em").run.dir == "runs/em/trial"


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("base", (1, 0, 0, "lm")),
        ("cnn", (1, 1, 0, "cnn")),
        ("lm", (1, 1, 0, "lm")),
        ("lm-mmi", (0.8, 1, 0, "lm")),
        ("paper", (0.8, 1, 0.6, "lm")),
    ],
)
def test_the_recipes_are_the_rows_of_table_3(recipe, expected):
    config = load_config("em", [f"recipe={recipe}"])
    loss = config.loss
    assert (loss.forward_weight, loss.disc_weight, loss.cycle_weight, config.discriminator.kind) == expected


def test_a_file_extends_a_preset_and_its_own_keys_beat_its_recipe(tmp_path):
    path = write(tmp_path / "mine.yaml", ["extends: fr", "loss: {disc_weight: 0.3}", "recipe: lm"])
    config = load_config(str(path), ["seed=5"])
    assert (config.model.name, config.data.domain) == ("facebook/bart-large-cnn", "fr")
    assert (config.decode.beam, config.decode.length_penalty) == (10, 2)
    assert (config.loss.disc_weight, config.loss.cycle_weight, config.seed) == (0.3, 0, 5)


def test_broken_yaml_names_its_line(tmp_path):
    with pytest.raises(UserError, match=r"mine.yaml, line 2"):
        load_config(str(write(tmp_path / "mine.yaml", ["seed: 1", "train: a: b"])))
