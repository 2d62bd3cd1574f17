"""Exact logistic and Cox best subset: every size of several designs, and enumeration in R where that can finish."""

import csv
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Row, Timing

FAMILIES = {
    "logistic": ["-y", "y", "--exclude", "time,status"],
    "cox": ["-y", "time", "--event", "status", "--exclude", "y"],
}


@dataclass(frozen=True)
class Design:
    """Columns correlated as rho^|i - j|, of which the first `true` have one effect."""

    rho: float
    true: int
    deviation: float
    """The standard deviation of the linear predictor."""
    p: int = 30
    n: int = 1000


DESIGNS = {
    "no signal": Design(0.0, 1, 0.0),
    "10 weak effects, rho 0.7": Design(0.7, 10, 0.3),
    "10 effects, rho 0.7": Design(0.7, 10, 1.0),
    "10 strong effects, rho 0.9": Design(0.9, 10, 3.0),
    "30 equal effects, rho 0.5": Design(0.5, 30, 1.0),
    "p = 40, 10 effects, rho 0.7": Design(0.7, 10, 1.0, p=40),
    "the worst case: 30 equal effects, independent": Design(0.0, 30, 1.5),
}


def draw(bench: Bench, design: Design) -> Path:
    """A file with a binary response `y`, and a censored `time` with its `status`."""
    source, path, true = random.Random(bench.seed), bench.scratch / "likelihood.csv", range(design.true)
    effect = design.deviation / math.sqrt(sum(design.rho ** abs(i - j) for i in true for j in true))
    with path.open("w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["y", "time", "status", *(f"x{j + 1}" for j in range(design.p))])
        for _ in range(design.n):
            x = [source.gauss(0, 1)]
            while len(x) < design.p:
                x.append(source.gauss(design.rho * x[-1], math.sqrt(1 - design.rho**2)))
            odds = math.exp(effect * sum(x[: design.true]))
            time, censoring = source.expovariate(odds), source.expovariate(1 / 3)
            writer.writerow([int(source.random() < odds / (1 + odds)), min(time, censoring), int(time < censoring), *x])
    return path


def fit(bench: Bench, path: Path, family: str, p: int) -> Timing:
    flags = [*FAMILIES[family], "--family", family, "--k", f"1..{p}", "--time-limit", "10", "--format", "json"]
    return bench.bestsub("fit", path, *flags, repeats=1)


def run(bench: Bench) -> Iterator[Row]:
    for family in FAMILIES:
        for name, design in DESIGNS.items():
            if bench.wants(work := f"{family}, {name}"):
                timing = fit(bench, draw(bench, design), family, design.p)
                proved = sum(model["certificate"]["status"] == "optimal" for model in timing.json()["models"])
                note = f"{proved} of {design.p} sizes proved"
                yield Row(work, timing.wall, peak_megabytes=timing.peak_megabytes, note=note)
        if bench.wants(work := f"{family}, p = 10, beside R"):
            path = draw(bench, Design(0.7, 4, 1.0, p=10))
            timing, peer = fit(bench, path, family, 10), bench.r("every_subset", path, family)
            pairs = zip(timing.json()["models"], peer["deviances"], strict=True)
            same = all(math.isclose(model["objective"], deviance, rel_tol=1e-8) for model, deviance in pairs)
            note = "the same optima" if same else "THE OPTIMA DIFFER"
            yield Row(work, timing.wall, "every subset in R", peer["seconds"], timing.peak_megabytes, note)
