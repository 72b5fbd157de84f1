"""The pretrained judges, with tiny models in their place."""

import json
import shutil
from math import exp
from pathlib import Path

import pytest
import torch
import transformers

import restyle
from restyle import UserError
from restyle.cli import main
from scorers.neural.meaning import swaps_people
from scorers.neural.models import Models
from scorers.neural.panel import Panel
from scorers.neural.surface import as_written, detokenised
from tests.toy import toy_pairs, write, write_toy_corpus

INFORMAL, FORMAL = map(list, zip(*toy_pairs()[900:920], strict=True))


@pytest.fixture(scope="module")
def tiny(tiny_gpt2, tmp_path_factory):
    """Makes an encoder or, given `odds`, a classifier that gives its labels those odds whatever it reads."""

    def make(**odds):
        folder = tmp_path_factory.mktemp("encoder")
        transformers.AutoTokenizer.from_pretrained(tiny_gpt2).save_pretrained(folder)
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        config = transformers.BertConfig(vocab_size=300, max_position_embeddings=64, **sizes)
        torch.manual_seed(0)
        if odds:
            config.id2label = dict(enumerate(odds))
            model = transformers.BertForSequenceClassification(config)
            model.classifier.weight.data.zero_()
            model.classifier.bias.data = torch.tensor(list(odds.values())).log()
        else:
            model = transformers.BertModel(config)
        model.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="module")
def models(tiny, tiny_gpt2):
    encoder, entailment = tiny(), tiny(neutral=1, ENTAILMENT=2, contradiction=7)
    return {
        "fluency_model": str(tiny_gpt2),
        "entailment_model": entailment,
        "similarity_model": encoder,
        "style_encoder": encoder,
    }


def flags(models):
    return [f"--{key.replace('_', '-')}={name}" for key, name in models.items()]


def test_style_is_the_probability_of_the_wanted_label(tiny):
    judge, wanted = tiny(RUDE=1, calm=3, warm=4), ["rude", "Calm", "not rude", "warm", "warm"]
    lines = restyle.score(
        ["a", "b", "c", "d " * 300, " "], judge=judge, to=wanted, metrics="style", per_line=True
    )
    assert [line["style"] for line in lines] == pytest.approx([1 / 8, 3 / 8, 7 / 8, 1 / 2, 0], abs=0.01)
    with pytest.raises(UserError, match="--to .* RUDE, calm, warm"):
        restyle.score(["a"], judge=judge, metrics="style")
    with pytest.raises(UserError, match="no trained weights for classifier"):
        restyle.score(["a"], judge=tiny(), to="LABEL_1", metrics="style")


def test_a_contradiction_costs_meaning_unless_sentiment_is_reversed(models):
    def meaning(output, **settings):
        scores = restyle.score([output], source=["we will fix it"], metrics="meaning", **models, **settings)
        return scores["meaning"]

    kept = meaning("We must fix it.")
    for settings in ({"to": "negative"}, {"sentiment": True}):
        assert meaning("We must fix it.", **settings) / kept == pytest.approx(
            (1 + 3 * 0.9) / (1 + 3 * 0.2), 0.01
        )
    assert meaning("They will fix it.", sentiment=True) == pytest.approx(25, abs=1)
    assert (meaning("We will fix it ."), meaning("")) == (100, 0)


@pytest.mark.parametrize(
    ("before", "after", "swapped"),
    [
        ("i owe u 5 bucks", "You owe me five dollars.", True),
        ("tell her it's late", "Tell him that it is late.", True),
        ("Ann paid Tom back", "Tom paid Ann back.", True),
        ("ur late and im not", "You are late, and I am not.", False),
        ("gonna call u later", "I will call you later.", False),
        ("Me and Tom saw it", "Tom and I saw it.", False),
        ("Thanks. See you", "See you. Thanks.", False),
    ],
)
def test_a_swapped_person_is_found(before, after, swapped):
    assert swaps_people(as_written(before), as_written(after)) is swapped


def test_tokenised_text_is_judged_as_people_write_it():
    written = "I can't pay $5 (it's 10% more), so no. I'm out!"
    assert as_written("i ca n't pay $ 5 ( it ' s 10 % more ) , so no . i 'm out !") == written
    assert detokenised(line := "She said 'm' is the .NET one :)") == line


def test_perplexity_is_the_language_models_own_loss_per_token(tiny_gpt2):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_gpt2)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_gpt2)
    lines, nats, tokens = ["We will see it.", "u", "dey gotta fix da car asap"], 0, 0
    for line in lines:
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(line).input_ids]])
        nats = nats + model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
        tokens = tokens + ids.shape[1] - 1
    perplexity = Panel(Models(fluency_model=str(tiny_gpt2))).perplexity
    assert perplexity(lines).value == pytest.approx(exp(nats / tokens), rel=1e-4)
    assert perplexity(["", "~" * 200]).statistics[:, 1].tolist() == [1, 201]


def test_words_out_of_place_cost_fluency(tiny_gpt2, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_gpt2, pad_token="</s>")
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_gpt2)
    ids = tokenizer([f"<s>{line}" for line in FORMAL], padding=True, return_tensors="pt").input_ids
    optimizer = torch.optim.Adam(model.parameters(), 0.03)
    for _ in range(60):
        optimizer.zero_grad()
        model(ids, labels=ids).loss.backward()
        optimizer.step()
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    jumbled = [" ".join(line.split()[::-1]) for line in FORMAL]
    sound, odd = (
        restyle.score(side, metrics="fluency", fluency_model=tmp_path) for side in (FORMAL, jumbled)
    )
    assert sound["fluency"] > 50 > 5 > odd["fluency"]


def test_j_is_the_mean_of_each_lines_product(tiny, models, tmp_path, capsys):
    files = [write(tmp_path / "out", [*FORMAL[:3], ""]), "--source", write(tmp_path / "in", INFORMAL[:4])]
    command = ["score", *map(str, files), "--judge", tiny(no=1, yes=3), "--to", "yes", *flags(models)]
    main([*command, "--per-line"])
    lines = list(map(json.loads, capsys.readouterr().out.splitlines()))
    products = [line["style"] * line["meaning"] * line["fluency"] for line in lines]
    assert [line["j"] for line in lines] == pytest.approx(products) and min(products[:3]) > 0 == products[3]
    main([*command, "--json", "--metrics", "style,meaning,fluency,j"])
    assert json.loads(capsys.readouterr().out)["j"] == pytest.approx(100 * sum(products) / 4)


def test_a_runs_judge_is_fine_tuned_once_and_judges_every_row(models, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("scorers.neural.style._LEARNING_RATE", 2e-2)
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(Path(__file__).parents[1] / "experiments/runs/format-1.tar.xz", filter="data")
    write_toy_corpus(Path("toy"))
    assert restyle.score(FORMAL, judge="style", metrics="style", **models)["style"] > 80
    assert restyle.score(FORMAL, judge="style", to="informal", metrics="style", **models)["style"] < 20
    main(["report", "style", "style/outputs/test.input.txt", "--out", "report", *flags(models)])
    assert capsys.readouterr().err.count("Fine-tuning") == 1
    header, _, *rows = Path("report/report.md").read_text().split("\n\n")[1].splitlines()
    column = [cell.strip() for cell in header.split("|")].index("Style")
    style = {row.split("|")[1].strip(): float(row.split("|")[column]) for row in rows}
    assert style["Target"] > 80 > 20 > style["test.input.txt"] == style["SimpleCopy"]


def test_a_run_is_judged_under_any_label_but_not_by_its_own_backbone(tiny, models, tmp_path, capsys):
    shutil.unpack_archive(
        Path(__file__).parents[1] / "experiments/runs/format-1.tar.xz", tmp_path, filter="data"
    )
    config = tmp_path / "style/config.yaml"
    config.write_text(config.read_text().replace("name: ../tiny-bart", f"name: {models['fluency_model']}"))
    scores = restyle.evaluate(config.parent, judge=tiny(LABEL_0=1, LABEL_1=3), to="LABEL_1", **models)
    assert scores["test/style"] == pytest.approx(75, abs=1) and "test/meaning" in scores
    assert not scores.keys() & {"test/fluency", "test/perplexity", "test/j"}
    assert "wrote these outputs, so it may not judge them" in capsys.readouterr().err


def test_a_model_out_of_reach_costs_only_its_own_scores(capsys):
    scores = restyle.score(["a b c d"], ["a b c d"], source=["a"], metrics="all")
    assert scores["bleu"] == 100 and not scores.keys() & {"style", "meaning", "fluency", "j", "perplexity"}
    assert "No perplexity score. Cannot load openai-community/gpt2" in capsys.readouterr().err
    with pytest.raises(UserError, match="Cannot load runs/misspelt"):
        restyle.score(["a"], ["a"], judge="runs/misspelt", to="formal")
    with pytest.raises(UserError, match="Cannot load openai-community/gpt2"):
        restyle.score(["a"], metrics="fluency")
    with pytest.raises(UserError, match="knows only English. Name another with --fluency-model"):
        restyle.score(["Это не английский."], metrics="fluency")
    for name in ("meaning", "style"):
        with pytest.raises(UserError, match="knows only English"):
            restyle.score(["Это не английский."], source=["It is not."], judge="formality", metrics=name)


def test_references_that_are_all_blank_are_refused():
    with pytest.raises(UserError, match="all blank"):
        restyle.score(["a b"], [" "])


def test_a_file_of_columns_is_refused_by_name(tmp_path, capsys):
    table, reference = (
        write(tmp_path / "li", ["bad food\tgood food\t1"]),
        write(tmp_path / "ref", ["good food"]),
    )
    with pytest.raises(SystemExit):
        main(["score", str(table), str(reference)])
    assert f"{table} has tab-separated columns" in capsys.readouterr().err
