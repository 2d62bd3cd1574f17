"""Factors whose dummy columns are aliased. Scores are those of enumeration in R, and terms those of its `step`."""

from pathlib import Path

import pandas as pd
import pytest

from bestsub import BestSubset, BestSubsetClassifier, SelectionWarning, Stepwise


def chosen(estimator, name):
    data = pd.read_csv(Path(__file__).parents[2] / "tests" / "fixtures" / f"{name}.csv", keep_default_na=False)
    with pytest.warns(SelectionWarning, match="aliased"):
        return estimator.fit(data.drop(columns="y"), data["y"]).result_.to_dict()["selected"]


@pytest.mark.parametrize(
    ("estimator", "name", "bic"),
    [(BestSubset, "shared-level", 582.48), (BestSubsetClassifier, "shared-level-logistic", 205.03)],
)
def test_a_choice_is_charged_the_rank_of_its_columns(estimator, name, bic):
    model = chosen(estimator(select="bic"), name)
    assert model["criteria"]["bic"] == pytest.approx(bic, abs=0.005)
    assert model["certificate"]["status"] == "optimal"


def test_backward_elimination_keeps_factors_that_share_a_level():
    assert chosen(Stepwise(direction="backward", select="aic"), "shared-level")["terms"] == ["backup", "support", "tv"]
