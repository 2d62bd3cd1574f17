"""Exact logistic and Cox best subset: simulated designs, public data, and R's peers where those can finish.

Work on named files needs ../shared/reference, and is left out without it.
"""

import csv
import math
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Argument, Bench, Row, Timing

REAL = ROOT.parent / "shared" / "reference" / "real"
REAL_FAMILIES = {
    **dict.fromkeys(["attrition", "spectf", "seismic", "biodeg", "spam", "german", "sonar"], "logistic"),
    "rotterdam55": "cox",
}
# BranchGLM is stopped after this long, or this many times our own time.
PEER_SECONDS = 90
PEER_RATIO = 35
# A twentieth of the default.
RESAMPLES = 50

FAMILIES = {
    "logistic": ["-y", "y", "--exclude", "time,status"],
    "cox": ["-y", "time", "--event", "status", "--exclude", "y"],
}


@dataclass(frozen=True)
class Design:
    """Columns correlated as rho^|i - j|, of which `true`, `spacing` apart, have one effect."""

    rho: float
    true: int
    deviation: float
    """The standard deviation of the linear predictor."""
    p: int = 30
    n: int = 1000
    spacing: int = 1
    sizes: int | None = None
    """The largest size asked for, if not p."""


DESIGNS = {
    "no signal": Design(0.0, 1, 0.0),
    "10 weak effects, rho 0.7": Design(0.7, 10, 0.3),
    "10 effects, rho 0.7": Design(0.7, 10, 1.0),
    "10 strong effects, rho 0.9": Design(0.9, 10, 3.0),
    "30 equal effects, rho 0.5": Design(0.5, 30, 1.0),
    "p = 40, 10 effects, rho 0.7": Design(0.7, 10, 1.0, p=40),
    "30 equal effects, independent": Design(0.0, 30, 1.5),
    "p = 100, 10 effects, rho 0.35": Design(0.35, 10, 1.5, p=100, spacing=10, sizes=15),
}


def draw(bench: Bench, design: Design) -> Path:
    """A file with a binary response `y`, and a censored `time` with its `status`."""
    source, path = random.Random(bench.seed), bench.scratch / "likelihood.csv"
    true = range(0, design.true * design.spacing, design.spacing)
    effect = design.deviation / math.sqrt(sum(design.rho ** abs(i - j) for i in true for j in true))
    with path.open("w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["y", "time", "status", *(f"x{j + 1}" for j in range(design.p))])
        for _ in range(design.n):
            x = [source.gauss(0, 1)]
            while len(x) < design.p:
                x.append(source.gauss(design.rho * x[-1], math.sqrt(1 - design.rho**2)))
            odds = math.exp(effect * sum(x[j] for j in true))
            time, censoring = source.expovariate(odds), source.expovariate(1 / 3)
            writer.writerow([int(source.random() < odds / (1 + odds)), min(time, censoring), int(time < censoring), *x])
    return path


def fit(bench: Bench, path: Path, family: str, p: int) -> Timing:
    flags = [*FAMILIES[family], "--family", family, "--k", f"1..{p}", "--time-limit", "10", "--format", "json"]
    return bench.bestsub("fit", path, *flags, repeats=1)


def proved(work: str, timing: Timing) -> Row:
    statuses = [model["certificate"]["status"] for model in timing.json()["models"]]
    note = f"{statuses.count('optimal')} of {len(statuses)} sizes proved"
    return Row(work, timing.wall, peak_megabytes=timing.peak_megabytes, note=note)


def real_data(bench: Bench) -> Iterator[Row]:
    for name, family in REAL_FAMILIES.items():
        path, response = REAL / f"{name}.csv.gz", ["-y", "y"] if family == "logistic" else FAMILIES[family][:4]
        command: list[Argument] = ["fit", path, *response, "--family", family, "--format", "json"]
        if path.exists() and bench.wants(work := f"{name}, k = 1..15"):
            yield proved(work, bench.bestsub(*command, "--k", "1..15", repeats=1))
        if path.exists() and bench.wants(work := f"{name}, BIC"):
            timing = bench.bestsub(*command, "--select", "bic", repeats=1)
            chosen = timing.json()["selected"]
            note = f"BIC {chosen['criteria']['bic']:.3f}, {chosen['certificate']['status']}"
            limit = min(PEER_SECONDS, 1 + PEER_RATIO * timing.wall)
            peer = bench.r("branchglm", path, os.cpu_count() or 1, limit) if family == "logistic" else {}
            if peer:
                note += f"; BranchGLM: {peer.get('failure') or format(peer['bic'], '.3f')}"
            seconds = peer.get("seconds")
            yield Row(work, timing.wall, "BranchGLM" if seconds else "", seconds, timing.peak_megabytes, note)


def other_shapes(bench: Bench) -> Iterator[Row]:
    logistic = [*FAMILIES["logistic"], "--family", "logistic", "--format", "json"]
    for n in (20_000, 200_000):
        if bench.wants(work := f"logistic BIC, {n} x 12"):
            timing = bench.bestsub("fit", draw(bench, Design(0.35, 4, 1.0, p=12, n=n)), *logistic, "--select", "bic")
            yield Row(work, timing.wall, peak_megabytes=timing.peak_megabytes)
    if bench.wants(work := "logistic, 100 x 1000, --ridge 0.5"):
        path = draw(bench, Design(0.35, 5, 2.5, p=1000, n=100, spacing=10))
        yield proved(work, bench.bestsub("fit", path, *logistic, "--ridge", 0.5, "--k", "1..10"))
    if bench.wants(work := "logistic stability, 500 x 60"):
        path = draw(bench, Design(0.35, 6, 1.5, p=60, n=500, spacing=10))
        timing = bench.bestsub("stability", path, *logistic, "--method", "bss", "--resamples", RESAMPLES, repeats=1)
        shares = [timing.json()[f"{kind}_resamples"]["share_certified"] for kind in ("frequency", "bias")]
        note = f"{RESAMPLES} resamples of each kind; proved: {shares[0]:.0%} of halves, {shares[1]:.0%} of bootstraps"
        yield Row(work, timing.wall, peak_megabytes=timing.peak_megabytes, note=note)


def run(bench: Bench) -> Iterator[Row]:
    yield from real_data(bench)
    yield from other_shapes(bench)
    for family in FAMILIES:
        for name, design in DESIGNS.items():
            if bench.wants(work := f"{family}, {name}"):
                yield proved(work, fit(bench, draw(bench, design), family, design.sizes or design.p))
        if bench.wants(work := f"{family}, p = 10, beside R"):
            path = draw(bench, Design(0.7, 4, 1.0, p=10))
            timing, peer = fit(bench, path, family, 10), bench.r("every_subset", path, family)
            pairs = zip(timing.json()["models"], peer["deviances"], strict=True)
            same = all(math.isclose(model["objective"], deviance, rel_tol=1e-8) for model, deviance in pairs)
            note = "the same optima" if same else "THE OPTIMA DIFFER"
            yield Row(work, timing.wall, "every subset in R", peer["seconds"], timing.peak_megabytes, note)
