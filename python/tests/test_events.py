"""Which label is the event, and which times are tied."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bestsub import BestSubsetClassifier, BestSubsetCox

INPUT = Path(__file__).parents[2] / "tests" / "fixtures" / "input"


def test_a_status_named_for_censoring_needs_its_event() -> None:
    data = pd.read_csv(INPUT / "censoring-flag.csv")
    X, y = data[["x1"]], data[["AVAL", "CNSR"]]
    with pytest.raises(ValueError, match=r"censoring.*positive"):
        BestSubsetCox(k=1).fit(X, y)
    model = BestSubsetCox(k=1, positive=0).fit(X, y)
    assert np.exp(model.coef_[0]) == pytest.approx(1.860, abs=5e-4)
    assert model.score(X, y) > 0.5


def test_times_are_tied_as_in_coxph() -> None:
    data = pd.read_csv(INPUT / "near-ties.csv")
    model = BestSubsetCox(k=4).fit(data.drop(columns=["t", "e"]), data[["t", "e"]])
    assert model.coef_[1] == pytest.approx(-0.45573, abs=1e-5)


def test_a_classifier_names_an_event_that_is_not_plain() -> None:
    data = pd.read_csv(INPUT / "case-control.csv")
    with pytest.warns(UserWarning, match="the event is 'control'"):
        BestSubsetClassifier(k=1).fit(data[["snp1"]], data["group"])
