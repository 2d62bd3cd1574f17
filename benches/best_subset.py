"""Linear best subset as whole commands, beside leaps, abess and OKRidge.

The Python peers need `pip install numpy abess psutil requests` and `pip install --no-deps okridge`.
Work on named files needs ../shared/reference, and is left out without it.
"""

import contextlib
import io
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import ROOT, Argument, Bench, Row, Timing

REFERENCE = ROOT.parent / "shared" / "reference"
NAMED = [
    ("data/diabetes64.csv", "y", 15),
    ("data/ibktemperature.csv", "temp", 41),
    ("instances/block_n1000_p100_a.csv.gz", "y", 15),
    ("instances/tcga_n511_p100.csv.gz", "y", 15),
    ("instances/toeplitz_n200_p100.csv.gz", "y", 12),
    ("instances/block_n100_p1000.csv.gz", "y", 4),
    ("instances/block_n100_p1000.csv.gz", "y", 5),
    ("instances/toeplitz_n100_p1000.csv.gz", "y", 4),
    ("instances/toeplitz_n100_p1000.csv.gz", "y", 5),
    ("instances/block_n500_p500.csv.gz", "y", 5),
    ("instances/block_n500_p500.csv.gz", "y", 6),
    ("instances/block_n500_p500.csv.gz", "y", 7),
    ("instances/block_n100_p1000.csv.gz", "y", 6),
]
# The design, n, p and the largest size. Correlations are 0.7, and the signal-to-noise ratio is 0.42.
FRESH = [
    ("toeplitz", 1000, 100, 15),
    ("block", 10_000, 1000, 10),
    ("block", 100, 1000, 4),
    ("block", 100, 1000, 5),
    ("block", 500, 500, 5),
    ("block", 500, 500, 6),
]
# n, p, the signal-to-noise ratio, the penalty and the size.
RIDGE_PROBLEMS = [
    (1000, 100, 0.42, 0.01, 10),
    (1000, 100, 6, 0.01, 10),
    (5000, 1000, 3, 0.01, 10),
    (100, 1000, 3, 1, 10),
]
PEER_SECONDS = 30


def fit(bench: Bench, path: Path, *flags: Argument, response: str = "y") -> Timing:
    """One run where that takes a while, and the median of five otherwise."""
    arguments = ["fit", path, "-y", response, *flags, "--format", "json"]
    first = bench.bestsub(*arguments, repeats=1)
    return first if first.wall > 0.3 else bench.bestsub(*arguments, repeats=5)


def row(work: str, timing: Timing, peer: str = "", peer_seconds: float | None = None, note: str = "") -> Row:
    statuses = [model["certificate"]["status"] for model in timing.json()["models"]]
    proved = f"{statuses.count('optimal')} of {len(statuses)} proved"
    return Row(work, timing.wall, peer, peer_seconds, timing.peak_megabytes, f"{proved}; {note}".rstrip("; "))


def draw(bench: Bench, design: str, n: int, p: int) -> Path:
    return bench.simulate("--design", design, "--n", n, "--p", p)


def unit_columns(path: Path) -> tuple[Any, Any]:
    """The centred predictors at unit length, and the centred response."""
    import numpy as np

    with path.open() as file:
        response = file.readline().strip().split(",").index("y")
        data = np.loadtxt(file, delimiter=",")
    data -= data.mean(axis=0)
    x = np.delete(data, response, axis=1)
    return x / np.linalg.norm(x, axis=0), data[:, response]


def proofs(bench: Bench) -> Iterator[Row]:
    for name, response, largest in NAMED:
        work = f"`{Path(name).name.split('.')[0]}`, k = 1..{largest}"
        if bench.wants(work) and REFERENCE.exists():
            yield row(work, fit(bench, REFERENCE / name, "--k", f"1..{largest}", response=response))
    for design, n, p, largest in FRESH:
        work = f"Fresh {design}, n = {n:,}, p = {p:,}, k = 1..{largest}"
        if bench.wants(work):
            yield row(work, fit(bench, draw(bench, design, n, p), "--k", f"1..{largest}"))
    work = "`block_n1000_p100_a`, best of all sizes by BIC"
    if bench.wants(work) and REFERENCE.exists():
        timing = fit(bench, REFERENCE / NAMED[2][0], "--select", "bic")
        yield Row(work, timing.wall, note=timing.json()["selected"]["certificate"]["status"])


def beside_leaps(bench: Bench) -> Iterator[Row]:
    work = "leaps: `block_n1000_p40`, k = 1..15"
    if bench.wants(work) and REFERENCE.exists():
        path = REFERENCE / "instances/block_n1000_p40.csv.gz"
        timing, peer = fit(bench, path), bench.r("leaps", path, 15)
        error = max(
            abs(model["rss"] / rss - 1) for model, rss in zip(timing.json()["models"], peer["rss"], strict=True)
        )
        yield row(work, timing, "leaps", peer["seconds"], f"RSS agree to {error:.0e}")


def beside_abess(bench: Bench) -> Iterator[Row]:
    for n, p in [(100, 1000), (500, 500)]:
        work = f"abess: fresh block, n = {n}, p = {p:,}, k = 1..15"
        if not bench.wants(work):
            continue
        import numpy as np
        from abess import LinearRegression

        path = draw(bench, "block", n, p)
        x, y = unit_columns(path)
        start = time.perf_counter()
        supports = [LinearRegression(support_size=[k]).fit(x, y).coef_ != 0 for k in range(1, 16)]
        seconds = time.perf_counter() - start
        theirs = [np.linalg.lstsq(x[:, support], y, rcond=None)[1][0] for support in supports]
        for limit in [("--work-limit", "0.001"), ("--time-limit", "2")]:
            timing = fit(bench, path, *limit)
            excess = [rss / model["rss"] - 1 for rss, model in zip(theirs, timing.json()["models"], strict=True)]
            note = f"abess's RSS is {min(excess) + 1e-9:.1%} to {max(excess):.1%} higher"
            yield row(f"{work}, `{' '.join(limit)}`", timing, "abess", seconds if "work" in limit[0] else None, note)


def beside_okridge(bench: Bench) -> Iterator[Row]:
    for n, p, snr, ridge, k in RIDGE_PROBLEMS:
        work = f"OKRidge: fresh toeplitz, n = {n:,}, p = {p:,}, SNR {snr}, ridge {ridge}, k = {k}"
        if not bench.wants(work):
            continue
        from okridge.node import Node
        from okridge.tree import BNBTree

        # Version 0.1.1 calls this method by a name that it no longer has where p > n.
        Node.lower_solve = Node.lower_solve_fast

        path = bench.simulate("--design", "toeplitz", "--n", n, "--p", p, "--snr", snr)
        timing, (x, y) = fit(bench, path, "--ridge", ridge, "--k", k), unit_columns(path)
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            gap = BNBTree(x, y, lambda2=ridge).solve(k, gap_tol=1e-4, time_limit=PEER_SECONDS)[2]
        note = "" if gap <= 1e-4 else f"OKRidge stopped with a gap of {gap:.1%}"
        yield row(work, timing, "OKRidge", time.perf_counter() - start, note)


def dependent_columns(bench: Bench) -> Iterator[Row]:
    for kind, weights in [("a copy", [1]), ("a sum", [1, 0, 1, 0, 1])]:
        work = f"Dependence: fresh toeplitz, n = 1,000, p = 100, plus {kind}"
        if not bench.wants(work):
            continue
        import numpy as np

        path, widened = draw(bench, "toeplitz", 1000, 100), bench.scratch / "dependent.csv"
        x, y = unit_columns(path)
        header = ",".join(["y", *(f"x{j}" for j in range(101))])
        np.savetxt(widened, np.c_[y, x, x[:, : len(weights)] @ weights], delimiter=",", header=header, comments="")
        yield row(work, fit(bench, widened), "without it", fit(bench, path).wall)


def threads(bench: Bench) -> Iterator[Row]:
    for design, n, p, largest in [("toeplitz", 200, 100, 10), ("block", 500, 500, 6)]:
        work = f"Threads: fresh {design}, n = {n}, p = {p}, k = 1..{largest}"
        if bench.wants(work):
            path = draw(bench, design, n, p)
            two, one = (fit(bench, path, "--k", f"1..{largest}", "--threads", count) for count in (2, 1))
            yield row(work, two, "one thread", one.wall)


def huge(bench: Bench) -> Iterator[Row]:
    for n, p in [(1_000_000, 100), (594, 22_277)]:
        work = f"Huge: fresh block, n = {n:,}, p = {p:,}, `--time-limit 20`"
        if bench.wants(work):
            path = draw(bench, "block", n, p)
            yield row(work, fit(bench, path, "--time-limit", 20), note=f"the matrix takes {8 * n * p / 2**20:.0f} MB")
            path.unlink()


def run(bench: Bench) -> Iterator[Row]:
    for part in (proofs, beside_leaps, beside_abess, beside_okridge, dependent_columns, threads, huge):
        yield from part(bench)
