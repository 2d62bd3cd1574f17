"""`compare`, `simulate` and `study` as whole commands."""

from collections.abc import Iterator

from harness import Bench, Row

BLOCKS = "--design block --rho 0.7 --snr 0.42"
COMPARISONS = {
    "The default compare": "",
    "The time-limit design, 100 replicates of best subset": f"{BLOCKS} --replicates 100 --methods bss",
    "The default methods at n = p = 500, 4 replicates": f"{BLOCKS} --n 500 --p 500 --replicates 4",
    "The default methods on ALL, n = 100, p = 1000, 4 replicates": "--p 1000 --replicates 4",
}
# Replicates so small that the loop, the checkpoints and the records are most of the cost.
TINY_STUDY = 'methods = ["forward"]\n[[grid]]\ndesign = "block"\nn = 20\np = 5\ntrue = 2\n'


def comparisons(bench: Bench) -> Iterator[Row]:
    for work, flags in COMPARISONS.items():
        if bench.wants(work):
            timing = bench.bestsub("compare", *flags.split(), "--seed", bench.seed, "--format", "json", repeats=1)
            proved = timing.json()["summary"][0]["share_certified"]
            yield Row(work, timing.wall, peak_megabytes=timing.peak_megabytes, note=f"{proved:.1%} of sizes proved")


def beside_r(bench: Bench) -> Iterator[Row]:
    work = "Forward selection, Lasso and 2 elastic nets, 20 replicates"
    if bench.wants(work):
        flags = f"{BLOCKS} --methods forward,lasso,enet:0.1,enet:0.5 --threads 1 --seed {bench.seed}"
        timing, peer = bench.bestsub("compare", *flags.split()), bench.r("compare", 20, bench.seed)
        yield Row(work, timing.wall, "leaps and glmnet", peer["seconds"], timing.peak_megabytes, "one thread")


def overheads(bench: Bench) -> Iterator[Row]:
    work = "simulate, n = 10,000, p = 100"
    if bench.wants(work):
        timing = bench.bestsub("simulate", *BLOCKS.split(), "--n", 10_000, "--out", bench.scratch / "simulated.csv")
        yield Row(work, timing.wall, peak_megabytes=timing.peak_megabytes)
    study = bench.scratch / "tiny.toml"
    study.write_text(TINY_STUDY)
    for replicates in [1000, 100_000]:
        work = f"A study of {replicates:,} tiny replicates"
        if bench.wants(work):
            folder = bench.scratch / f"study-{replicates}"
            timing = bench.bestsub("study", study, "--replicates", replicates, "--out", folder, repeats=1)
            yield Row(work, timing.wall, peak_megabytes=timing.peak_megabytes)


def run(bench: Bench) -> Iterator[Row]:
    yield from comparisons(bench)
    yield from beside_r(bench)
    yield from overheads(bench)
