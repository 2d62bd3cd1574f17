"""The Python package beside the Rust library, abess and scikit-learn. It needs `pip install . abess`."""

import json
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from harness import Bench, Row, time_call


def seconds(call: Callable[[], object]) -> float:
    """The median over about half a second of calls."""
    first = time_call(call, repeats=1).wall
    return first if first > 1 else time_call(call, repeats=max(3, int(0.5 / first))).wall


def drawn(bench: Bench, n: int, p: int) -> tuple[Any, Any]:
    import bestsub

    data = bestsub.simulate(design="block", n=n, p=p, seed=bench.seed)
    return data.X.to_numpy(), data.y.to_numpy()


def overhead(bench: Bench, n: int, p: int, work: str) -> Iterator[Row]:
    import numpy as np
    import pandas as pd

    from bestsub import BestSubset

    x, y = drawn(bench, n, p)
    np.vstack([x.T, y]).tofile(bench.scratch / "columns")
    library = bench.library("fit_columns", bench.scratch / "columns", n, json.dumps({"k": 10})).json()
    frame = pd.DataFrame(x).add_prefix("x")
    for layout, X in (("by columns", x), ("by rows", np.ascontiguousarray(x)), ("a frame", frame)):
        ours = seconds(partial(BestSubset(10).fit, X, y))
        note = f"{(ours - library) * 1000:+.2f} ms, {ours / library - 1:+.0%}"
        yield Row(f"{work}, {layout}", ours, "Rust library", library, note=note)


def beside_abess(bench: Bench, n: int, p: int, work: str) -> Iterator[Row]:
    from abess import LinearRegression

    from bestsub import BestSubset

    x, y = drawn(bench, n, p)
    ours, peer = BestSubset(range(1, 16), time_limit=5), LinearRegression(support_size=range(1, 16), ic_type="bic")
    times = seconds(partial(ours.fit, x, y)), seconds(partial(peer.fit, x, y))
    size = int((peer.coef_ != 0).sum())
    excess = ((y - peer.predict(x)) ** 2).sum() / ours.path_["rss"][size - 1] - 1
    note = f"{(ours.path_['status'] == 'optimal').sum()} of 15 proved; abess's RSS at its size is {excess:.2%} higher"
    yield Row(work, times[0], "abess", times[1], note=note)


def beside_enet_path(bench: Bench, n: int, p: int, work: str) -> Iterator[Row]:
    """On standardised data the two objectives are one. scikit-learn gets the loosest tolerance that matches ours."""
    import numpy as np
    from sklearn.linear_model import enet_path

    from bestsub import ElasticNetPath

    x, y = ((values - values.mean(0)) / values.std(0) for values in drawn(bench, n, p))
    grid = ElasticNetPath(select="bic").fit(x, y).penalties_

    def violation(path: Any) -> float:
        shares = x.T @ (y[:, None] - x @ path) / n / grid
        return float(np.where(path == 0, abs(shares) - 0.5, abs(shares - (np.sign(path) + path) / 2)).max())

    def ours() -> Any:
        return ElasticNetPath(select="bic").fit(x, y).coef_path_.to_numpy().T

    for exponent in range(6, 16):
        peer = partial(enet_path, x, y, l1_ratio=0.5, alphas=grid, tol=10.0**-exponent, max_iter=100_000)
        if (off := violation(peer()[1])) <= 1e-6:
            break
    note = f"off by {violation(ours()):.0e} of the penalty, against {off:.0e} at tol=1e-{exponent}"
    yield Row(work, seconds(ours), "enet_path", seconds(peer), note=note)


def beside_sequential(bench: Bench, n: int, p: int, work: str) -> Iterator[Row]:
    """One split that trains and tests on all rows makes scikit-learn's selector go by RSS, as ours does."""
    import numpy as np
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.linear_model import LinearRegression

    from bestsub import Stepwise

    (x, y), rows = drawn(bench, n, p), np.arange(n)
    ours, peer = Stepwise(10), SequentialFeatureSelector(LinearRegression(), n_features_to_select=10, cv=[(rows, rows)])
    times = seconds(partial(ours.fit, x, y)), seconds(partial(peer.fit, x, y))
    note = "the same features" if (ours.get_support() == peer.get_support()).all() else "different features"
    yield Row(work, times[0], "SequentialFeatureSelector", times[1], note=note)


def run(bench: Bench) -> Iterator[Row]:
    jobs = [
        ("a call", overhead, [(100, 20), (200_000, 100)]),
        ("best subsets of 1 to 15", beside_abess, [(200, 20), (1000, 100), (20_000, 100)]),
        ("a path of 100 penalties and BIC", beside_enet_path, [(200, 20), (1000, 100), (100, 1000), (2000, 500)]),
        ("forward selection of 10", beside_sequential, [(1000, 100)]),
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, job, shapes in jobs:
            for n, p in shapes:
                if bench.wants(work := f"{name}, {n} x {p}"):
                    yield from job(bench, n, p, work)
