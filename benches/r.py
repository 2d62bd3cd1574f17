"""The R package beside the Rust library, leaps, step, glmnet and BranchGLM. It needs `R CMD INSTALL r`, and those."""

import json
from collections.abc import Iterator

from harness import Bench, Row

PROCEDURES = {"subset": {"k": 10}, "path": {"method": "lasso", "select": "bic"}}


def overhead(bench: Bench, job: str, n: int, p: int, work: str) -> Iterator[Row]:
    columns = bench.scratch / "columns"
    times = bench.r("package", job, n, p, bench.seed, columns)
    library = bench.library("fit_columns", columns, n, json.dumps(PROCEDURES[job])).json()
    for form, peer, floor in (("matrix", "Rust library", 0), ("formula", "and model.matrix", times["model_matrix"])):
        ours, theirs = times[form], library + floor
        note = f"{(ours - theirs) * 1000:+.2f} ms, {ours / theirs - 1:+.0%}"
        yield Row(f"{work}, {form}", ours, peer, theirs, note=note)


def beside(bench: Bench, job: str, n: int, p: int, work: str) -> Iterator[Row]:
    times = bench.r("package", job, n, p, bench.seed)
    yield Row(work, times["ours"], job, times["peer"], note="the same result" if times["same"] else "another result")


def run(bench: Bench) -> Iterator[Row]:
    jobs = [
        ("a call for the best 10", overhead, "subset", [(100, 20), (1000, 100), (100_000, 100)]),
        ("a call for a Lasso path", overhead, "path", [(1000, 100), (100, 5000)]),
        ("best subsets of 1 to 10", beside, "regsubsets", [(200, 20), (1000, 40)]),
        ("backward elimination by AIC", beside, "step", [(200, 20), (1000, 50)]),
        ("the Lasso by cross-validation", beside, "cv.glmnet", [(1000, 100), (100, 1000)]),
        ("the best logistic model by BIC", beside, "BranchGLM", [(500, 20), (1000, 30)]),
    ]
    for name, run_job, job, shapes in jobs:
        for n, p in shapes:
            if bench.wants(work := f"{name}, {n} x {p}"):
                yield from run_job(bench, job, n, p, work)
