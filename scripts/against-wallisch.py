#!/usr/bin/env python3
"""Sets a finished study beside Table 3 of Wallisch et al. (2021), as differences in standard errors.

The paper prints no errors there. Its data sets are taken to vary as ours do, and its rounding is added.
"""

import argparse
import csv
import math
from pathlib import Path

Row = dict[str, str]
DATA_SETS = 1000
ROUNDING_VARIANCE = 0.1**2 / 12
# In percent: the estimand for each N, and each scheme's mean and RMSE.
ESTIMANDS = {150: 3.3, 300: 9.9, 750: 18.8}
ESTIMATES = {
    "S0.5": {150: (0.4, 2.8), 300: (2.9, 7.9), 750: (12.4, 12.1)},
    "S0.632": {150: (1.0, 3.2), 300: (5.1, 8.4), 750: (14.8, 13.9)},
    "S0.8": {150: (1.5, 5.0), 300: (7.3, 13.5), 750: (16.8, 20.7)},
    "B": {150: (0.3, 3.6), 300: (1.0, 8.9), 750: (2.4, 16.3)},
}


def percent(row: Row, field: str) -> float:
    return 100 * float(row[field])


def beside(row: Row, field: str, published: float, their_variance: float) -> str:
    ours, error = percent(row, field), percent(row, f"se_{field}")
    z = (ours - published) / math.sqrt(error**2 + their_variance + ROUNDING_VARIANCE)
    return f"{ours:.2f} ({error:.2f}) | {published} | {z:+.1f}"


def estimand_variance(n: int) -> float:
    return ESTIMANDS[n] * (100 - ESTIMANDS[n]) / DATA_SETS


def scheme_line(row: Row) -> str:
    n = int(row["n"])
    mean, rmse = ESTIMATES[row["scheme"]][n]
    scale = int(row["replicates"]) / DATA_SETS
    # An RMSE moves with the estimand that it is measured from, by this factor.
    slope = (percent(row, "mean") - percent(row, "estimand")) / percent(row, "rmse")
    over_data_sets = percent(row, "se_rmse") ** 2 - (slope * percent(row, "se_estimand")) ** 2
    means = beside(row, "mean", mean, scale * percent(row, "se_mean") ** 2)
    errors = beside(row, "rmse", rmse, scale * over_data_sets + slope**2 * estimand_variance(n))
    return f"| {n} | {row['scheme']} | {means} | {errors} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="a folder written by `bestsub study wallisch2021`")
    with (parser.parse_args().study / "summary.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if int(row["n"]) in ESTIMANDS and row["scheme"] in ESTIMATES]
    rows = [row for row in rows if (row["family"], row["method"], row["rule"]) == ("linear", "backward", "aic")]
    print("| N | Estimand | Paper | z |\n|--:|--:|--:|--:|")
    for n, row in {int(row["n"]): row for row in rows}.items():
        print(f"| {n} | {beside(row, 'estimand', ESTIMANDS[n], estimand_variance(n))} |")
    print("\n| N | Scheme | Mean | Paper | z | RMSE | Paper | z |\n|--:|---|--:|--:|--:|--:|--:|--:|")
    for row in rows:
        print(scheme_line(row))


if __name__ == "__main__":
    main()
