"""Every method, family, rule and workflow on several shapes, through the command, the Rust library, Python and R.

Each cell runs once through each interface. The command's time includes its start, reading and printing; the others
start from data in memory. Python and R are left out where their packages are not installed.
"""

import csv
import importlib.util
import json
import math
import random
import statistics
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

from harness import Argument, Bench, Row, time_call

# The "mixed" shapes also get factors, a rare dummy, a copy of a column and a sum of two.
SHAPES = {"small": (100, 10), "usual": (400, 20), "mixed": (400, 14), "tall mixed": (4000, 14), "wide": (100, 200)}
FACTOR_LEVELS = [3, 6, 20]
FAMILIES = {"linear": "", "logistic": "Classifier", "poisson": "Poisson", "cox": "Cox"}
# Each method's estimator in Python, with the settings that select it.
METHODS: dict[str, tuple[str, dict[str, object]]] = {
    "bss": ("BestSubset", {}),
    "bss-highs": ("BestSubset", {"backend": "highs"}),
    "bss-ridge": ("BestSubset", {"ridge": "tuned"}),
    "forward": ("Stepwise", {}),
    "backward": ("Stepwise", {"direction": "backward"}),
    "stepwise": ("Stepwise", {"direction": "both"}),
    "abe": ("Stepwise", {"direction": "backward", "change_in_estimate": 0.05}),
    "lasso": ("ElasticNetPath", {"l1_ratio": 1.0}),
    **{name: ("ElasticNetPath", {"method": name}) for name in ["enet", "relaxed", "adaptive", "mcp", "scad", "ridge"]},
}
RULES = ["aic", "aicc", "bic", "hqc", "ebic", "mbic2", "cp", "cv", "cv-1se", "stability", "p=0.05"]
# These do the same work as another rule but for a constant, so they run on the small shape alone.
TWINS = {"aic", "aicc", "hqc", "ebic", "mbic2", "cp", "cv-1se"}
# The resamples of each kind in a stability analysis, and the folds of a validation.
RESAMPLES = 10
BEST_SUBSET_SECONDS = 0.2


@dataclass(frozen=True)
class Cell:
    """One piece of work: a `fit`, one with its HTML `report` or the models `within` 2, `stability` or `validate`."""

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
            or (self.rule.startswith("p=") and METHODS[self.method][0] != "Stepwise")
            or (self.method in ("backward", "abe") and self.shape == "wide")
            or (self.method == "ridge" and self.rule == "stability")
        )
        return not refused and (self.rule not in TWINS or self.shape == "small")

    def settings(self) -> dict[str, Any]:
        """The rule, any margin, and best subset's time limit, which resamples and folds share."""
        fits = {"stability": 2 * RESAMPLES, "validate": RESAMPLES}.get(self.workflow, 1)
        limit = {"time_limit": BEST_SUBSET_SECONDS / fits} if self.method.startswith("bss") else {}
        return {"select": self.rule, **limit, **({"within": 2} if self.workflow == "within" else {})}


def cells() -> Iterator[Cell]:
    jobs = [("fit", method, rule) for method, rule in product(METHODS, RULES)]
    jobs += [(workflow, method, "bic") for workflow, method in product(["stability", "validate"], METHODS)]
    jobs += [("report", "forward", "bic"), ("report", "lasso", "bic"), ("within", "bss", "bic")]
    every = (Cell(*job, family, shape) for job, family, shape in product(jobs, FAMILIES, SHAPES))
    return filter(Cell.is_worth_running, every)


def untidy_columns(row: dict[str, Any], source: random.Random) -> dict[str, Any]:
    """Factors whose later levels are rarer, a rare dummy, a copy and a sum."""
    factors = {f"f{levels}": f"level{int(levels * source.random() ** 2)}" for levels in FACTOR_LEVELS}
    total = float(row["x2"]) + float(row["x3"])
    return {**factors, "rare": int(source.random() < 0.01), "copy": row["x1"], "sum": total}


@cache
def draw(bench: Bench, family: str, shape: str) -> Path:
    """A simulated linear response, cut at its median for a binary one, or made a count or a partly censored time."""
    n, p = SHAPES[shape]
    path = bench.simulate("--design", "toeplitz", "-n", n, "-p", p, "--true", 5, "--position", "spaced", "--snr", 1)
    with path.open(newline="") as file:
        rows: list[dict[str, Any]] = list(csv.DictReader(file))
    values, source = [float(row["y"]) for row in rows], random.Random(bench.seed)
    middle, deviation = statistics.median(values), statistics.stdev(values)
    for row, value in zip(rows, values, strict=True):
        row.update(untidy_columns(row, source) if "mixed" in shape else {})
        if family == "logistic":
            row["y"] = int(value > middle)
        elif family == "poisson":
            row["y"] = int(2 * math.exp((value - middle) / deviation / 2))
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
        "report": ["fit", "--report", bench.scratch / "report.html"],
        "stability": ["stability", "--resamples", RESAMPLES],
        "validate": ["validate", "--folds", RESAMPLES, "--repeats", 1],
    }
    response = ["-y", "y", "--family", cell.family, *(["--event", "status"] if cell.family == "cox" else [])]
    spellings = {"method": "methods", "select": "rules"} if cell.workflow == "validate" else {}
    settings = {"method": cell.method, **cell.settings()}.items()
    flags = [f"--{spellings.get(name, name).replace('_', '-')}={value}" for name, value in settings]
    return [*workflows.get(cell.workflow, ["fit"]), path, *response, *flags]


def python_seconds(cell: Cell, path: Path) -> float:
    import pandas as pd

    import bestsub

    frame = pd.read_csv(path, float_precision="round_trip")
    y = frame[["y", "status"]] if cell.family == "cox" else frame["y"]
    x = frame.drop(columns=["y", "status"], errors="ignore")
    name, own = METHODS[cell.method]
    estimator = getattr(bestsub, name + FAMILIES[cell.family])(**own, **cell.settings())
    limits = {name: value for name, value in cell.settings().items() if name != "select"}
    validation: dict[str, Any] = {"folds": RESAMPLES, "repeats": 1, **limits}
    calls = {
        "report": lambda: estimator.fit(x, y).result_.to_html(),
        "stability": lambda: bestsub.stability(x, y, estimator, resamples=RESAMPLES),
        "validate": lambda: bestsub.validate(x, y, [cell.method], rules=cell.rule, family=cell.family, **validation),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return time_call(calls.get(cell.workflow, lambda: estimator.fit(x, y)), repeats=1).wall


def r_seconds(bench: Bench, wanted: list[Cell]) -> list[float]:
    """The times of all the cells in one R process, or none without the package."""
    listed = bench.scratch / "cells.json"
    jobs = [{**asdict(cell), "path": str(draw(bench, cell.family, cell.shape)), **cell.settings()} for cell in wanted]
    listed.write_text(json.dumps(jobs))
    return list(bench.r("matrix", listed, RESAMPLES))


def run(bench: Bench) -> Iterator[Row]:
    has_python = importlib.util.find_spec("bestsub") is not None
    wanted = [cell for cell in cells() if bench.wants(str(cell))]
    for cell, in_r in zip_longest(wanted, r_seconds(bench, wanted)):
        path, procedure = draw(bench, cell.family, cell.shape), json.dumps({"method": cell.method, **cell.settings()})
        command = bench.bestsub(*arguments(bench, cell, path), repeats=1)
        others = {
            "library": bench.library("workflow", cell.workflow, path, cell.family, procedure, RESAMPLES).json(),
            "Python": python_seconds(cell, path) if has_python else None,
            "R": in_r,
        }
        note = ", ".join(f"{name} {seconds * 1000:.1f} ms" for name, seconds in others.items() if seconds is not None)
        yield Row(str(cell), command.wall, peak_megabytes=command.peak_megabytes, note=note)
