"""The whole stability command with 2,000 resamples, beside a loop over R's step; best subset; and a study."""

from collections.abc import Iterator

from harness import ROOT, Bench, Row

REFERENCE = ROOT.parent / "shared" / "reference" / "data"
RESAMPLES = 1000
PEER_RESAMPLES = 10
COX = ["-y", "time", "--event", "status"]
# The file, the family, our flags, and the response in R. Files that are not there are skipped.
CASES = [
    (ROOT / "data" / "diabetes.csv", "linear", ["-y", "y"], "y"),
    (REFERENCE / "bodyfat.csv", "linear", ["-y", "siri"], "siri"),
    (REFERENCE / "saheart.csv", "logistic", ["-y", "chd"], "chd"),
    (ROOT / "data" / "veteran.csv", "cox", COX, "Surv(time, status)"),
]


def run(bench: Bench) -> Iterator[Row]:
    for path, family, flags, response in CASES:
        work = f"backward by AIC, {path.stem} ({family})"
        if bench.wants(work) and path.exists():
            ours = bench.bestsub("stability", path, "--family", family, *flags, "--resamples", RESAMPLES, repeats=5)
            part = bench.r("step", "resample", path, family, response, PEER_RESAMPLES)["seconds"]
            note = f"{ours.cpu:.2f} CPU s; R's time is scaled up from {2 * PEER_RESAMPLES} resamples"
            yield Row(work, ours.wall, "step", part * RESAMPLES / PEER_RESAMPLES, ours.peak_megabytes, note)
    work = "best subset by BIC, 1,000 x 100, 1,000 half-samples"
    if bench.wants(work):
        flags = ["-y", "y", "--method", "bss", "--scheme", "subsample", "--format", "json"]
        ours = bench.bestsub("stability", bench.simulate("--design", "block"), *flags, repeats=1)
        proved = ours.json()["frequency_resamples"]["share_certified"]
        yield Row(work, ours.wall, peak_megabytes=ours.peak_megabytes, note=f"{proved:.1%} proved")
    work = "Wallisch's Table 3, a tenth of it"
    if bench.wants(work):
        flags = ["--only", "family=linear,rule=aic,n=150,300,750", "--replicates", "100"]
        ours = bench.bestsub("study", "wallisch2021", *flags, "--out", bench.scratch / "wallisch", repeats=1)
        note = f"{ours.cpu / 1.2:.1f} CPU microseconds for each of 1.2 million eliminations"
        yield Row(work, ours.wall, peak_megabytes=ours.peak_megabytes, note=note)
