"""The further methods and designs, and the user's own methods."""

from typing import Any

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LinearRegression, Ridge

import bestsub

DESIGN: dict[str, Any] = {"design": "toeplitz", "n": 60, "p": 8, "coefficients": [3, -1.5, 2], "snr": 3}


def test_ridge_is_scikit_learns() -> None:
    data = bestsub.simulate(**DESIGN)
    x, y = data.X.to_numpy(), data.y.to_numpy()
    ours = bestsub.ElasticNetPath(method="ridge", penalties=2.0).fit(x, y)
    theirs = Ridge(alpha=2.0 * len(y) / y.std()).fit(x / x.std(axis=0), y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_ / x.std(axis=0), rtol=1e-7)


@pytest.mark.parametrize(
    "estimator",
    [
        bestsub.Stepwise(direction="both"),
        bestsub.Stepwise(direction="backward", change_in_estimate=0.05),
        bestsub.BestSubset(ridge="tuned"),
        *(bestsub.ElasticNetPath(method=method) for method in ("relaxed", "adaptive", "mcp:2", "scad")),
    ],
)
def test_each_method_finds_strong_effects(estimator: Any) -> None:
    data = bestsub.simulate(**DESIGN | {"snr": 100})
    np.testing.assert_allclose(estimator.fit(data.X, data.y).coef_, data.coefficients, atol=0.4)


def test_a_cox_response_has_times_and_a_status() -> None:
    data = bestsub.simulate(design="block", n=4000, p=10, family="cox", censoring=0.6)
    assert list(data.to_frame().columns[:3]) == ["time", "status", "x1"]
    assert data.y["status"].mean() == pytest.approx(0.4, abs=0.03)


def test_own_methods_are_scored_as_the_built_in_ones() -> None:
    def broken(x: Any, y: Any) -> None:
        raise RuntimeError("no luck")

    methods = ["forward", ("all", lambda x, y: range(8)), LinearRegression(), Lasso(0.1), broken]
    result = bestsub.compare(**DESIGN, methods=methods, rules="validation", rule_k=8, replicates=4).to_dict()
    forward, everything, regression, lasso, failed = result["summary"]
    assert everything["mean_relative_risk"] == pytest.approx(forward["mean_relative_risk"])
    assert regression["mean_relative_risk"] == pytest.approx(forward["mean_relative_risk"])
    assert (lasso["method"], lasso["failed"], failed["failed"]) == ("Lasso()", 0, 4)
    assert "no luck" in result["complaints"][0]


def test_an_estimator_is_validated() -> None:
    data = bestsub.simulate(**DESIGN)
    result = bestsub.validate(data.X, data.y, [LinearRegression(), ("all", lambda x, y: np.ones(8, bool))], repeats=1)
    first, second = (row["estimate"] for row in result.to_dict()["summary"] if row["measure"] == "rmse")
    assert first == pytest.approx(second)
