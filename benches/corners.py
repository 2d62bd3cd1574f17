"""Shapes on which backward elimination costs most: hundreds of columns, and a factor with many rare levels."""

import csv
import random
from collections.abc import Iterator
from pathlib import Path

from harness import Argument, Bench, Row

LARGE: list[Argument] = ["--design", "toeplitz", "--n", 5000, "--p", 400, "--position", "spaced"]
LEVELS = 90


def with_factor(bench: Bench) -> Path:
    """Cox data with a factor whose levels have shares of 1, 1/2, 1/3 and so on, so that some have no event."""
    path = bench.simulate("--design", "toeplitz", "--n", 3000, "--p", 15, "--true", 4, "--family", "cox")
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    levels = random.Random(bench.seed).choices(range(LEVELS), [1 / (1 + level) for level in range(LEVELS)], k=len(rows))
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [[*header, "centre"], *([*row, f"c{at}"] for row, at in zip(rows, levels, strict=True))]
        )
    return path


def run(bench: Bench) -> Iterator[Row]:
    def row(work: str, *arguments: Argument) -> Row:
        timing = bench.bestsub(*arguments, repeats=1)
        return Row(work, timing.wall, peak_megabytes=timing.peak_megabytes)

    if bench.wants(work := "linear stability, 5,000 x 400 with 200 effects"):
        yield row(work, "stability", bench.simulate(*LARGE, "--true", 200, "--snr", 6), "-y", "y")
    if bench.wants(work := "logistic elimination, 5,000 x 400 with 20 effects"):
        path = bench.simulate(*LARGE, "--true", 20, "--family", "logistic")
        yield row(work, "fit", path, "-y", "y", "--family", "logistic", "--method", "backward")
    if bench.wants(work := f"Cox stability, 3,000 x 15 and {LEVELS} levels, 20 resamples"):
        cox = ["-y", "time", "--event", "status", "--family", "cox"]
        yield row(work, "stability", with_factor(bench), *cox, "--resamples", 20)
