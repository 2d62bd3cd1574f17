"""Rates, strata, intervals at risk, clusters, counts and Firth's estimates, against scikit-learn and the command."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import cross_val_score

import bestsub

HEART = "data/heart.csv --family cox --start start -y stop --event event --strata surgery --cluster id"


@pytest.fixture
def heart():
    data = pd.read_csv(ROOT / "data" / "heart.csv")
    return data[["age", "year", "transplant"]], data[["start", "stop", "event"]], data


def test_an_offset_is_values_or_a_column():
    data = pd.read_csv(ROOT / "data" / "insurance.csv")
    X, y, offset = data[["District", "Group", "Age"]], data["Claims"], data["log_holders"]
    dummies = pd.get_dummies(X, drop_first=True)
    peer = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12)
    rates = peer.fit(dummies, y / np.exp(offset), sample_weight=np.exp(offset)).predict(dummies)
    model = bestsub.BestSubsetPoisson(3).fit(X, y, offset=offset)
    assert model.predict(X, offset=0) == pytest.approx(rates, rel=1e-8)
    with pytest.raises(ValueError, match="give offset"):
        model.predict(X)
    named = bestsub.StepwisePoisson(3).fit(data.drop(columns="Claims"), y, offset="log_holders")
    ends = named.predict_interval(data.drop(columns="Claims"))
    assert ends["prediction"].to_numpy() == pytest.approx(rates * np.exp(offset), rel=1e-8)
    assert ends.to_numpy() == pytest.approx(model.predict_interval(X, offset=offset).to_numpy(), rel=1e-8)
    scores = cross_val_score(named, data.drop(columns="Claims"), y, cv=8, params={"offset": "log_holders"})
    assert np.isfinite(scores).all()


def test_survival_is_that_of_the_command(heart, command, tmp_path):
    X, y, data = heart
    model = bestsub.StepwiseCox(2).fit(X, y, strata=data["surgery"], cluster=data["id"])
    model = pickle.loads(pickle.dumps(model))
    theirs = command(f"fit {HEART} --method forward --k 2")["models"][0]
    assert model.result_.selected["standard_errors"] == pytest.approx(theirs["standard_errors"], rel=1e-9)
    tests = model.result_.proportional_hazards
    assert tests.loc["(all terms)", "p_value"] == pytest.approx(theirs["proportional_hazards"]["global"]["p_value"])
    model.result_.save(tmp_path / "fit.json")
    expected = command(f"predict {tmp_path / 'fit.json'} data/heart.csv --times 30,365 --interval confidence")
    ours = model.predict_survival(X, [30, 365], interval=True, strata=data["surgery"])
    assert ours.shape == (len(X), 6)
    assert all(ours[name].tolist() == pytest.approx(expected[name]) for name in ours)
    with pytest.raises(ValueError, match="beyond the follow-up"):
        model.predict_survival(X, 5000, strata=0)
    with pytest.raises(ValueError, match="never saw"):
        model.predict_survival(X, 30, strata=2)


def test_stability_takes_the_same_roles(heart, command):
    ours = bestsub.stability(
        heart[2], ["start", "stop", "event"], family="cox", strata="surgery", cluster="id", resamples=30
    )
    assert ours.to_dict()["terms"] == command(f"stability {HEART} --resamples 30")["terms"]


def test_firth_adds_a_half_to_each_count_of_a_table():
    X, y = np.array([[0.0], [0.0], [1.0]]), [0, 1, 1]
    model = bestsub.BestSubsetClassifier(1, firth=True).fit(X, y, counts=[12, 3, 5])
    assert model.predict_proba(X)[:, 1] == pytest.approx([3.5 / 16, 3.5 / 16, 5.5 / 6])
