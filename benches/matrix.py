"""Every method, family, rule and back end on several shapes, through the command, the Rust library and Python.

Each cell runs once through each interface. The command's time includes its start, reading and printing; the other two
start from data in memory. Python is left out where the package cannot be imported.
"""

import csv
import importlib.util
import json
import math
import random
import statistics
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from harness import Argument, Bench, Row, time_call

SHAPES = {"small": (100, 10), "usual": (400, 20), "tall": (4000, 20), "wide": (100, 200)}
FAMILIES = {"linear": "", "logistic": "Classifier", "cox": "Cox"}
# Each method's flags, and its estimator in Python with the same settings.
METHODS: dict[str, tuple[list[str], str, dict[str, object]]] = {
    "bss": (["--method", "bss"], "BestSubset", {}),
    "bss-highs": (["--method", "bss", "--backend", "highs"], "BestSubset", {"backend": "highs"}),
    "forward": (["--method", "forward"], "Stepwise", {}),
    "backward": (["--method", "backward"], "Stepwise", {"direction": "backward"}),
    "lasso": (["--method", "lasso"], "ElasticNetPath", {"l1_ratio": 1.0}),
    "enet": (["--method", "enet"], "ElasticNetPath", {}),
}
RULES = ["aic", "bic", "hqc", "ebic", "mbic2", "cp", "cv", "cv-1se", "stability", "p=0.05"]
# These do the same work as another rule but for a constant, so they run on the small shape alone.
TWINS = {"aic", "hqc", "mbic2", "cp", "cv-1se"}
RESAMPLES = 10
BEST_SUBSET_SECONDS = 0.2


@dataclass(frozen=True)
class Cell:
    """One piece of work: a `fit`, a fit with its HTML `report`, or a `stability` analysis."""

    workflow: str
    method: str
    rule: str
    family: str
    shape: str

    def __str__(self) -> str:
        return f"{self.workflow}, {self.method}, {self.rule}, {self.family}, {self.shape}"

    def is_worth_running(self) -> bool:
        refused = (
            (self.family != "linear" and (self.method == "bss-highs" or self.rule == "cp"))
            or (self.rule.startswith("p=") and self.method not in ("forward", "backward"))
            or (self.method == "backward" and self.shape == "wide")
        )
        return not refused and (self.rule not in TWINS or self.shape == "small")

    def settings(self) -> dict[str, Any]:
        """The rule, and best subset's time limit, which the resamples of a stability analysis share."""
        fits = 2 * RESAMPLES if self.workflow == "stability" else 1
        limit = {"time_limit": BEST_SUBSET_SECONDS / fits} if self.method.startswith("bss") else {}
        return {"select": self.rule, **limit}


def cells() -> Iterator[Cell]:
    jobs = [("fit", method, rule) for method, rule in product(METHODS, RULES)]
    jobs += [("stability", method, "bic") for method in METHODS]
    jobs += [("report", "forward", "bic"), ("report", "lasso", "bic")]
    every = (Cell(*job, family, shape) for job, family, shape in product(jobs, FAMILIES, SHAPES))
    return filter(Cell.is_worth_running, every)


@cache
def draw(bench: Bench, family: str, shape: str) -> Path:
    """A simulated linear response, cut at its median for a binary one, or made a time that is a quarter censored."""
    n, p = SHAPES[shape]
    path = bench.simulate("--design", "toeplitz", "-n", n, "-p", p, "--true", 5, "--position", "spaced", "--snr", 1)
    with path.open(newline="") as file:
        rows: list[dict[str, Any]] = list(csv.DictReader(file))
    values, source = [float(row["y"]) for row in rows], random.Random(bench.seed)
    middle, deviation = statistics.median(values), statistics.stdev(values)
    for row, value in zip(rows, values, strict=True):
        if family == "logistic":
            row["y"] = int(value > middle)
        elif family == "cox":
            time, censoring = math.exp((middle - value) / deviation), source.expovariate(1 / 5)
            row["y"], row["status"] = min(time, censoring), int(time < censoring)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def arguments(bench: Bench, cell: Cell, path: Path) -> list[Argument]:
    workflows: dict[str, list[Argument]] = {
        "fit": ["fit"],
        "report": ["fit", "--report", bench.scratch / "report.html"],
        "stability": ["stability", "--resamples", RESAMPLES],
    }
    response = ["-y", "y", "--family", cell.family, *(["--event", "status"] if cell.family == "cox" else [])]
    settings = [f"--{name.replace('_', '-')}={value}" for name, value in cell.settings().items()]
    return [*workflows[cell.workflow], path, *response, *METHODS[cell.method][0], *settings]


def python_seconds(cell: Cell, path: Path) -> float:
    import pandas as pd

    import bestsub

    frame = pd.read_csv(path)
    y = frame[["y", "status"]] if cell.family == "cox" else frame["y"]
    x = frame.drop(columns=["y", "status"], errors="ignore")
    _, name, own = METHODS[cell.method]
    estimator = getattr(bestsub, name + FAMILIES[cell.family])(**own, **cell.settings())
    calls = {
        "fit": lambda: estimator.fit(x, y),
        "report": lambda: estimator.fit(x, y).result_.to_html(),
        "stability": lambda: bestsub.stability(x, y, estimator, resamples=RESAMPLES),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return time_call(calls[cell.workflow], repeats=1).wall


def run(bench: Bench) -> Iterator[Row]:
    has_python = importlib.util.find_spec("bestsub") is not None
    for cell in filter(lambda cell: bench.wants(str(cell)), cells()):
        path, procedure = draw(bench, cell.family, cell.shape), json.dumps({"method": cell.method, **cell.settings()})
        command = bench.bestsub(*arguments(bench, cell, path), repeats=1)
        library = bench.library("workflow", cell.workflow, path, cell.family, procedure, RESAMPLES)
        note = f"library {library.json() * 1000:.1f} ms"
        if has_python:
            note += f", Python {python_seconds(cell, path) * 1000:.1f} ms"
        yield Row(str(cell), command.wall, peak_megabytes=command.peak_megabytes, note=note)
