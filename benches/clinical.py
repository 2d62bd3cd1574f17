"""Poisson, stratified and start-stop models beside step, and Poisson proofs beside logistic ones."""

import csv
import math
import random
from collections.abc import Iterator
from pathlib import Path

from harness import Argument, Bench, Row

KINDS = ["poisson", "strata", "intervals"]
# The correlation of neighbours, and how many of 30 columns have an effect.
PROOFS = [(0.7, 10), (0.5, 30), (0.0, 30)]


def counts_and_classes(bench: Bench, rho: float, true: int) -> Path:
    """1,000 rows whose `count` and `class` have one linear predictor, of variance 1, and about as much information."""
    source, path = random.Random(bench.seed), bench.scratch / "proofs.csv"
    effect = 1 / math.sqrt(sum(rho ** abs(i - j) for i in range(true) for j in range(true)))
    with path.open("w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["count", "class", *(f"x{j + 1}" for j in range(30))])
        for _ in range(1000):
            x = [source.gauss(0, 1)]
            while len(x) < 30:
                x.append(source.gauss(rho * x[-1], math.sqrt(1 - rho**2)))
            odds, count, waited = math.exp(effect * sum(x[:true])), 0, source.expovariate(1)
            while waited < odds / 8:
                count, waited = count + 1, waited + source.expovariate(1)
            writer.writerow([count, int(source.random() < odds / (1 + odds)), *x])
    return path


def run(bench: Bench) -> Iterator[Row]:
    for kind in KINDS:
        for n, p in [(200, 12), (1000, 25)]:
            if bench.wants(work := f"backward, {kind}, {n:,} x {p}"):
                path = bench.simulate("--design", "toeplitz", "--rho", 0.35, "--n", n, "--p", p, "--true", 6)
                ours, peer = (
                    bench.library("steps", path, kind, "backward").json(),
                    bench.r("step", "backward", path, kind),
                )
                note = "same terms" if set(ours["terms"]) == set(peer["terms"]) else "OTHER TERMS"
                yield Row(work, ours["seconds"], "step", peer["seconds"], note=note)
        for n in (10_000, 100_000):
            if bench.wants(work := f"growth, {kind}, backward, {n:,} x 12"):
                path = bench.simulate("--design", "toeplitz", "--rho", 0.35, "--n", n, "--p", 12, "--true", 6)
                yield Row(work, bench.library("steps", path, kind, "backward").json()["seconds"])
    for rho, true in PROOFS:
        if bench.wants(work := f"proofs, poisson, {true} effects, rho {rho}"):
            path = counts_and_classes(bench, rho, true)
            flags: list[Argument] = [path, "--k", "1..30", "--time-limit", 10, "--format", "json"]
            ours = bench.bestsub("fit", *flags, "-y", "count", "--exclude", "class", "--family", "poisson")
            peer = bench.bestsub("fit", *flags, "-y", "class", "--exclude", "count", "--family", "logistic")
            proved = sum(model["certificate"]["status"] == "optimal" for model in ours.json()["models"])
            yield Row(work, ours.cpu, "logistic", peer.cpu, note=f"{proved} of 30 sizes proved")
