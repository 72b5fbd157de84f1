import pytest

from datamodules.statistics.style_odds import StyleOdds
from tests.lightning_modules.decoding.scripts import scripted

NONE = {"length_penalty": 0, "coverage": 0, "change_cost": 0, "coining": 0, "meddling": 0}


@pytest.mark.parametrize(
    ("feature", "likelier", "other"),
    [
        ("coverage", "we go", "we can go now"),
        ("change_cost", "now we can go", "we can go now"),
        ("coining", "we can go zqxv", "we can go now"),
        ("meddling", "we can go now.", "we can go now"),
        ("negation", "we can go now", "we cannot go now"),
        ("strength", "we can go now", "We can go now."),
        ("leftover", "we can go now", "we can leave now"),
        ("dropping", "we go now", "we can leave now"),
    ],
)
def test_each_feature_alone_turns_a_ranking_and_can_be_turned_off(feature, likelier, other):
    odds = StyleOdds({"We": 9.0} if feature == "strength" else {"go": 9.0 if feature == "meddling" else -9.0})
    for weight, first in ((0, likelier), (2, other)):
        model = scripted(lambda _: [likelier, other], NONE | {feature: weight}, tables={"leaning": odds})
        assert (
            model.decoder.candidates([other if feature == "negation" else "we can go now"], 1)[0][0].text
            == first
        )
