"""Best subset on public data with factors and collinear columns, as whole commands with default settings.

It needs the files in ../shared/reference/real. Those that are not proved take a minute each.
"""

from collections.abc import Iterator

from best_subset import REFERENCE, fit, row
from harness import Bench, Row

LINEAR = ["crime", "forestfires", "automobile", "boston103", "ames", "ames_dummies", "tecator"]
LOGISTIC = ["attrition", "spectf", "seismic", "biodeg", "spam", "german", "sonar"]
FILES = [
    *((name, "y", []) for name in LINEAR),
    *((name, "y", ["--family", "logistic"]) for name in LOGISTIC),
    ("rotterdam55", "time", ["--event", "status", "--family", "cox"]),
]


def run(bench: Bench) -> Iterator[Row]:
    for name, response, flags in FILES if REFERENCE.exists() else []:
        path = REFERENCE / "real" / f"{name}.csv.gz"
        if bench.wants(work := f"`{name}`, k = 1..15"):
            yield row(work, fit(bench, path, *flags, response=response))
        if bench.wants(work := f"`{name}`, BIC"):
            timing = fit(bench, path, *flags, "--select", "bic", response=response)
            chosen = timing.json()["selected"]
            note = f"{chosen['criteria']['bic']:.3f}, {chosen['certificate']['status']}"
            yield Row(work, timing.wall, peak_megabytes=timing.peak_megabytes, note=note)
