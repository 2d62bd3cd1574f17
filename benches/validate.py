"""Validation beside rms::validate and a loop over R's step; and all near-best models beside the best alone."""

from collections.abc import Iterator

from harness import ROOT, Argument, Bench, Row

REAL = ROOT.parent / "shared" / "reference" / "real"
RESAMPLES = 1000
PEER_RESAMPLES = {"rms": 200, "step": 20}
COX = ["-y", "time", "--event", "status"]
# The file, the family, our flags, and the response in R.
CASES = [
    (ROOT / "data" / "diabetes.csv", "linear", ["-y", "y"], "y"),
    (REAL.parent / "data" / "saheart.csv", "logistic", ["-y", "chd"], "chd"),
    (ROOT / "data" / "veteran.csv", "cox", COX, "Surv(time, status)"),
    (ROOT / "data" / "pbc.csv", "cox", COX, "Surv(time, status)"),
]


def run(bench: Bench) -> Iterator[Row]:
    for path, family, flags, response in CASES:
        work = f"optimism of backward by AIC, {path.stem} ({family})"
        if bench.wants(work) and path.exists():
            scheme: list[Argument] = ["--methods", "backward", "--scheme", "bootstrap", "--resamples", RESAMPLES]
            ours = bench.bestsub("validate", path, "--family", family, *flags, *scheme, repeats=5)
            for peer, count in PEER_RESAMPLES.items():
                part = bench.r("validate", peer, path, family, response, count)["seconds"]
                note = f"R's time is scaled up from {count} resamples"
                yield Row(work, ours.wall, peer, part * RESAMPLES / count, ours.peak_megabytes, note)
    work = "bss, forward and lasso by 10 x 10 folds, pbc"
    if bench.wants(work):
        ours = bench.bestsub("validate", ROOT / "data" / "pbc.csv", "--family", "cox", *COX, repeats=1)
        yield Row(work, ours.wall, peak_megabytes=ours.peak_megabytes)
    for name, family in (("crime", "linear"), ("attrition", "logistic")):
        work, path = f"all models within 6 of the best BIC, {name}", REAL / f"{name}.csv.gz"
        if bench.wants(work) and path.exists():
            fit: list[Argument] = ["fit", path, "-y", "y", "--family", family, "--select", "bic", "--format", "json"]
            alone, ours = bench.bestsub(*fit, repeats=1), bench.bestsub(*fit, "--within", 6, repeats=1)
            near = ours.json()["near_best"]
            note = f"{len(near['models'])} models, {'complete' if near['complete'] else 'incomplete'}"
            yield Row(work, ours.wall, "the best alone", alone.wall, ours.peak_megabytes, note)
