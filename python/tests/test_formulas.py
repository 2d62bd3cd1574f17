"""Formulas, constraints, and the parameters that describe the data."""

import pickle
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import bestsub


def bundled(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parents[2] / "data" / f"{name}.csv")


def test_a_formula_gives_the_fit_of_its_columns_and_predicts_raw_rows() -> None:
    data = bundled("diabetes")
    model = bestsub.BestSubset(4, formula="log(y) ~ bmi * ltg + sqrt(map)").fit(data)
    columns = np.column_stack([data.bmi, data.ltg, np.sqrt(data["map"]), data.bmi * data.ltg])
    truth = LinearRegression().fit(columns, np.log(data.y))
    assert model.coef_names_.tolist() == ["bmi", "ltg", "sqrt(map)", "bmi:ltg"]
    np.testing.assert_allclose(model.coef_, truth.coef_, rtol=1e-7)
    assert model.get_feature_names_out().tolist() == ["bmi", "map", "ltg"]
    predictions = pickle.loads(pickle.dumps(model)).predict(data[["ltg", "map", "bmi"]])
    np.testing.assert_allclose(predictions, truth.predict(columns))


def test_a_formula_without_a_response_works_in_scikit_learn() -> None:
    data = bundled("diabetes")
    X, model = data.drop(columns="y"), bestsub.Stepwise(5, formula="~ .^2")
    assert cross_val_score(model, X, data.y, cv=3).min() > 0.3
    whole = bestsub.Stepwise(5, formula="y ~ .^2").fit(data)
    np.testing.assert_array_equal(clone(model).fit(X, data.y).coef_, whole.coef_)


def test_every_family_takes_a_formula() -> None:
    births, pbc = bundled("birthwt"), bundled("pbc")
    births["size"] = np.where(births.low == 1, "yes", "no")
    named = bestsub.BestSubsetClassifier(3, formula="size ~ lwt * race").fit(births)
    computed = bestsub.BestSubsetClassifier(3, formula="I(bwt < 2500) ~ lwt * race").fit(births)
    np.testing.assert_array_equal(named.predict(births) == "yes", computed.predict(births))
    np.testing.assert_allclose(named.coef_, computed.coef_)
    with pytest.warns(bestsub.SelectionWarning, match="Dropped 134 of 418"):
        cox = bestsub.BestSubsetCox(2, formula="Surv(time, status) ~ log(bili) + log(chol)").fit(pbc)
    np.testing.assert_array_equal(np.isnan(cox.predict(pbc)), pbc.chol.isna())
    resampled = bestsub.stability(births, formula="low ~ lwt * smoke", family="logistic", resamples=20)
    assert resampled.terms["name"].tolist() == ["lwt", "smoke", "lwt:smoke"]


def test_constraints_give_the_best_admissible_subset_or_are_refused() -> None:
    data = bundled("diabetes")
    X, cost = data.drop(columns="y"), {"ltg": 3, "map": 2, "hdl": 1}
    model = bestsub.BestSubset(3, at_least_one=[["age", "glu"]], cost=cost, budget=2).fit(X, data.y)
    subsets = [list(terms) for terms in combinations(X, 3) if {"age", "glu"} & set(terms)]
    subsets = [terms for terms in subsets if sum(cost.get(term, 0) for term in terms) <= 2]
    best = max(subsets, key=lambda terms: LinearRegression().fit(X[terms], data.y).score(X[terms], data.y))
    assert model.selected_terms_ == best
    with pytest.raises(ValueError, match="at_most_one"):
        bestsub.ElasticNetPath(at_most_one=[["tc", "ldl"]]).fit(X, data.y)
    compared = bestsub.compare(design="independent", n=50, p=5, true=2, methods="bss", at_most_one=[["x1", "x2"]])
    assert compared.by_k["mean_tp"].max() <= 1


def test_reference_and_missing_levels_and_folds() -> None:
    data = bundled("birthwt")
    X = pd.DataFrame({"race": data.race.where(data.race != "other"), "site": np.arange(len(data)) % 3})
    model = bestsub.BestSubset(1, reference={"race": "white"}, missing_level=True, fold_column="site", select="cv")
    model.fit(X, data.bwt)
    assert model.coef_names_.tolist()[:2] == ["raceblack", "race(missing)"]
    np.testing.assert_allclose(model.predict(X), data.bwt.groupby(data.race).transform("mean"))
    assert model.result_.to_dict()["folds"] == 3


def test_a_formula_finds_the_response_in_test_data_and_surv_needs_a_cox_estimator() -> None:
    data = bundled("veteran")
    train, test, formula = data[::2], data[1::2], "Surv(time, status) ~ karno + age"
    by_formula = bestsub.validate(train, methods="forward", formula=formula, test=test, resamples=5)
    columns = ["time", "status", "karno", "age"]
    by_name = bestsub.validate(train[columns], columns[:2], "forward", family="cox", test=test[columns], resamples=5)
    pd.testing.assert_frame_equal(by_formula.summary, by_name.summary)
    with pytest.raises(ValueError, match="BestSubsetCox"):
        bestsub.BestSubset(formula=formula).fit(data)


def test_near_best_models_are_averaged_by_their_weights() -> None:
    data = bundled("diabetes")
    X = data.drop(columns="y")
    model = bestsub.BestSubset(select="aicc", within=3).fit(X, data.y)
    near = model.result_.near_best
    each = [LinearRegression().fit(X[terms], data.y).predict(X[terms]) for terms in near["terms"]]
    np.testing.assert_allclose(model.predict_averaged(X), near["weight"] @ np.array(each))
    with_glu = near["weight"][["glu" in terms for terms in near["terms"]]].sum()
    assert model.result_.term_weights.set_index("name")["weight"]["glu"] == pytest.approx(with_glu)
