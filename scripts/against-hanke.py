#!/usr/bin/env python3
"""Sets finished studies beside the published results of Hanke et al., as differences in standard errors."""

import argparse
import csv
import math
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

Row = dict[str, str]
SCENARIO = ["n", "p", "correlation", "rho", "position", "snr"]
FAR = 4


@dataclass(frozen=True)
class Pair:
    """One mean, as we found it and as it was published."""

    group: str
    label: str
    ours: float
    theirs: float
    error: float

    @property
    def z(self) -> float:
        """The difference in standard errors. Two runs without any spread either agree or do not."""
        difference = round(self.ours, 4) - self.theirs
        if self.error == 0:
            return math.copysign(math.inf, difference) if difference else 0.0
        return difference / self.error


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def pair(group: str, label: str, score: str, ours: Row, theirs: Row) -> Pair:
    variance = sum(float(row[f"sd_{score}"]) ** 2 / int(row["replicates"]) for row in (ours, theirs))
    return Pair(group, label, float(ours[f"mean_{score}"]), float(theirs[f"mean_{score}"]), math.sqrt(variance))


def f1_pairs(folder: Path, published: Path) -> list[Pair]:
    def key(row: Row) -> str:
        return " ".join([*(row[field] for field in SCENARIO), row["method"], row.get("rule", "best")])

    theirs = {key(row): row for name in ["best_f1.csv", "tuned_f1.csv"] for row in read(published / name)}
    rows = [row for row in read(folder / "summary.csv") if key(row) in theirs]
    return [
        pair(f"{row['method'].split(':')[0]}, {row['rule']}", key(row), "f1", row, theirs[key(row)]) for row in rows
    ]


def time_limit_pairs(folder: Path, published: Path) -> list[Pair]:
    rows = [row for row in read(published / "time_limits.csv") if row["design"] == "block"]
    theirs = {(row["seconds_per_k"], row["k"]): row for row in rows}
    return [
        pair(f"{row['method']}, true positives at {key[0]} s", f"k = {row['k']}", "tp", row, theirs[key])
        for row in read(folder / "by_k.csv")
        if (key := (row["seconds_per_k"], row["k"])) in theirs
    ]


def print_tables(pairs: list[Pair]) -> None:
    groups = defaultdict(list)
    for one in pairs:
        groups[one.group].append(one)
    print(f"| Method | Means | Ours | Published | Mean z | Lowest z | Highest z | Beyond {FAR} |\n|---|{'--:|' * 7}")
    for name, group in groups.items():
        ours, theirs = statistics.mean(one.ours for one in group), statistics.mean(one.theirs for one in group)
        z = [one.z for one in group]
        spread = f"{statistics.mean(z):+.2f} | {min(z):+.1f} | {max(z):+.1f} | {sum(abs(value) > FAR for value in z)}"
        print(f"| {name} | {len(group)} | {ours:.3f} | {theirs:.3f} | {spread} |")
    print()
    for one in pairs:
        if abs(one.z) > FAR:
            print(f"- {one.label}: ours {one.ours:.3f}, published {one.theirs:.3f}, z = {one.z:+.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published", type=Path, help="the folder of best_f1.csv, tuned_f1.csv and time_limits.csv")
    parser.add_argument("studies", type=Path, nargs="+", help="folders written by `bestsub study`")
    arguments = parser.parse_args()
    for folder in arguments.studies:
        timed = "seconds_per_k" in read(folder / "summary.csv")[0]
        print(f"\n## {folder}\n")
        print_tables((time_limit_pairs if timed else f1_pairs)(folder, arguments.published))


if __name__ == "__main__":
    main()
