"""Stepwise selection by AIC through the library on one thread, beside R's step and leaps."""

from collections.abc import Iterator

from harness import Bench, Row

FAMILIES = ["linear", "logistic", "cox"]
# The direction, n, p, and the peer's task for each family.
CASES = [
    ("backward", 200, 12, dict.fromkeys(FAMILIES, "backward")),
    ("backward", 1000, 25, dict.fromkeys(FAMILIES, "backward")),
    ("forward", 200, 40, {"logistic": "forward", "cox": "forward"}),
    ("forward", 1000, 100, {"linear": "leaps"}),
    ("forward", 1200, 1000, {"linear": "leaps", "logistic": "", "cox": ""}),
    ("forward", 594, 22_277, {"linear": ""}),
]


def run(bench: Bench) -> Iterator[Row]:
    for direction, n, p, tasks in CASES:
        names = {family: f"{direction}, {family}, {n:,} x {p:,}" for family in tasks}
        wanted = [family for family in tasks if bench.wants(names[family])]
        if not wanted:
            continue
        path = bench.simulate("--design", "toeplitz", "--rho", 0.35, "--n", n, "--p", p, "--true", 6)
        for family in wanted:
            timing = bench.library("steps", path, family, direction)
            ours = timing.json()
            if not tasks[family]:
                yield Row(names[family], ours["seconds"], peak_megabytes=timing.peak_megabytes)
                continue
            theirs = bench.r("step", tasks[family], path, family)
            peer = "leaps" if tasks[family] == "leaps" else "step"
            note = "same terms" if set(ours["terms"]) == set(theirs["terms"]) else "OTHER TERMS"
            yield Row(names[family], ours["seconds"], peer, theirs["seconds"], timing.peak_megabytes, note)
