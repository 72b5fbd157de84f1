"""Going on from an earlier model with a few corrections."""

import restyle
from experiments.runs.folder import RunFolder
from tests.toy import toy_pairs, write

CORRECTIONS = {
    "we gotta fix da whip": "We must repair the car.",
    "u gonna buy da whip": "You will buy the car.",
}


def test_a_few_rows_are_all_learnt_and_nothing_is_forgotten(toy_run, tmp_path, capsys):
    table = write(tmp_path / "corrections.csv", ["informal,formal", *map(",".join, CORRECTIONS.items())])
    corpus = [f"data.root={table}", "data.source=informal", "data.target=formal"]
    run = restyle.train(
        "style", f"model.name={toy_run}", *corpus, "train.lr=1.6e-3", f"run.dir={tmp_path}/run"
    )
    metrics, model, parent = RunFolder(run).metrics(), restyle.load(run), restyle.load(toy_run)
    assert model.rewrite(CORRECTIONS) == list(CORRECTIONS.values())
    informal, formal = map(list, zip(*toy_pairs()[900:930], strict=True))
    assert model.rewrite(informal) == formal
    assert model.model.lexicons[1].keys() >= parent.model.lexicons[1].keys()
    assert (
        metrics["test/before/bleu"] == RunFolder(toy_run).metrics()["test/bleu"] <= metrics["test/bleu"] + 1
    )
    assert "Training pairs written exactly, of 2: 0 before, 2 after." in capsys.readouterr().err
