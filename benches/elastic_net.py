"""Elastic-net paths and cross-validation beside glmnet, in CPU time through the library."""

from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Row

PAPER_SHAPES = [(1000, 100), (500, 500), (100, 1000)]
SHAPES = [(200, 20), (5000, 100), (100, 1000), (300, 3000)]
# Our worst case. It is run for logistic models alone, to keep the topic short.
WIDEST = (500, 5000)
# glmnet fits stratified and start-stop models in R, and is stopped once it has taken this many times as long as we did.
PATIENCE = 20
ALPHAS = {
    "linear": (1, 0.5),
    "logistic": (1, 0.5, 0.1),
    "cox": (1, 0.5),
    "poisson": (1, 0.5),
    "strata": (1,),
    "intervals": (1,),
}


def draw(bench: Bench, n: int, p: int) -> Path:
    return bench.simulate("--design", "block", "--n", n, "--p", p)


def run(bench: Bench) -> Iterator[Row]:
    for n, p in PAPER_SHAPES:
        if bench.wants(work := f"ten paths of 1,000 penalties, {n} x {p}"):
            file = draw(bench, n, p)
            ours, peer = bench.library("ten_paths", file), bench.r("glmnet", file, "ten_paths")
            note = f"glmnet's optimality conditions are off by {peer['violation']:.0e} of the penalty"
            yield Row(work, ours.json()["paths"], "glmnet", peer["paths"], ours.peak_megabytes, note)
            yield Row("the same, supports only", ours.json()["supports"], "glmnet", peer["paths"])
    for family, alphas in ALPHAS.items():
        for n, p in [*SHAPES, WIDEST] if family == "logistic" else SHAPES:
            for alpha in alphas:
                if bench.wants(work := f"{family}, {n} x {p}, alpha {alpha}"):
                    file = draw(bench, n, p)
                    ours = bench.library("path_and_cv", file, family, alpha)
                    is_slow = family in ("strata", "intervals")
                    limits = [PATIENCE * seconds for seconds in ours.json().values() if is_slow]
                    peer = bench.r("glmnet", file, family, alpha, *limits)
                    yield Row(f"{work}: path", ours.json()["path"], "glmnet", peer["path"])
                    yield Row(f"{work}: 10 folds", ours.json()["cv"], "cv.glmnet", peer["cv"], ours.peak_megabytes)
