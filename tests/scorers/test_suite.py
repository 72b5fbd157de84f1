from pathlib import Path

import numpy as np
import pytest

from datamodules.readers.sentiment import word_list
from restyle_io.errors import UserError
from restyle_io.lines import read_lines
from scorers.judge import Judge
from scorers.measurement import paired_p_value, ratio
from scorers.suite import Task
from tests.toy import toy_pairs

SHARED = Path(__file__).parents[3] / "shared" / "data"


def values(task, outputs, *names):
    return [measurement.value for measurement in task.measure(outputs, names).values()]


def test_overlap_scores_match_counts_by_hand_and_empty_outputs_count():
    task = Task(inputs=["a b", "c c d", "e", "f g"])
    scores = values(task, ["a  b ", "C, x", "", "f g h"], "copy_rate", "content_kept", "length_ratio")
    assert scores == pytest.approx([25, 100 * 5 / 8, 8 / 8])


def test_a_score_that_lacks_its_material_says_which():
    with pytest.raises(UserError, match="g_score needs references and the word judge"):
        Task(references=[["a"]]).measure(["a"], ["g_score"])


def test_a_saved_judge_tells_the_styles_apart_and_a_blank_line_is_in_neither(tmp_path):
    Judge.train(["informal", "formal"], list(zip(*toy_pairs()[:200], strict=True))).save(tmp_path / "judge")
    judge, (informal, formal) = Judge.load(tmp_path / "judge"), toy_pairs()[500]
    lines = [informal, formal, formal, "", ""]
    wanted = ["informal", "formal", "informal", "formal", "informal"]
    assert judge.accuracy(lines, wanted).statistics[:, 0].tolist() == [1, 1, 0, 0, 0]


def test_a_bootstrap_interval_matches_the_normal_approximation():
    # 30% of 1,000 has a standard error of 1.45 points.
    assert ratio(np.arange(1000) < 300, 1, "").interval() == pytest.approx((27.16, 32.84), abs=0.35)


def test_a_paired_test_matches_the_normal_approximation_and_uses_the_pairing():
    # The first wins 60 sentences and loses 40, so z is 2.0. Unpaired, the gap would be lost in the noise.
    line = np.arange(1000)
    first, second = ratio(line < 520, 1, ""), ratio((line >= 60) & (line < 560), 1, "")
    assert paired_p_value(first, second) == pytest.approx(0.046, abs=0.02)
    assert paired_p_value(first, first) == 1


@pytest.mark.skipif(not SHARED.exists(), reason="needs the published outputs")
def test_table_5_is_reproduced_from_the_published_outputs():
    def column(pattern, index):
        return [
            line.split("\t")[index] for label in (0, 1) for line in read_lines(SHARED / pattern.format(label))
        ]

    judge = Judge.train(
        ["negative", "positive"], [read_lines(SHARED / f"yelp/sentiment.train.{n}") for n in (0, 1)]
    )
    known = word_list(listed := SHARED / "yelp/zhi.dict.orgin", read_lines(listed))
    task = Task([column("yelp/reference.{}", 1)], (), judge, ["positive"] * 500 + ["negative"] * 500, known)
    table = {"copy": (18.0, 2.4), "mit": (3.1, 73.7), "rule_base": (11.8, 81.7), "orgin": (8.4, 88.7)}
    for name, (bleu, accuracy) in table.items():
        file = (
            ("yelp/reference.{}", 0)
            if name == "copy"
            else ("published-outputs/yelp/sentiment.test.{}." + name, 1)
        )
        outputs = [line.lower() for line in column(*file)]
        assert values(task, outputs, "li_bleu", "accuracy") == [
            pytest.approx(bleu, abs=0.15),
            pytest.approx(accuracy, abs=3),
        ]
