"""Best subset through HiGHS, beside the native search and beside SCIP on the exported SOS-1 model."""

import importlib.util
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Row, Timing, time_call

INSTANCES = ROOT.parent / "shared" / "reference" / "instances"
BLOCKS = ["--design", "block", "--rho", "0.7", "--snr", "0.42"]
# The number of columns, the sizes, and the reference instance of that design.
SHAPES = [(40, "1..15", "block_n1000_p40"), (100, "1..7", "block_n1000_p100_a")]


def fit(bench: Bench, path: Path, *flags: str) -> Timing:
    return bench.bestsub("fit", path, "-y", "y", "--time-limit", 180, "--format", "json", *flags, repeats=1)


def proofs(timing: Timing) -> str:
    certificates = [model["certificate"] for model in timing.json()["models"]]
    proved = sum(certificate["status"] == "optimal" for certificate in certificates)
    return f"{proved} of {len(certificates)} proved, {sum(c['nodes'] for c in certificates):,} nodes"


def beside_native(bench: Bench, work: str, path: Path, sizes: str) -> Row:
    highs, native = (fit(bench, path, "--k", sizes, "--backend", backend) for backend in ["highs", "native"])
    return Row(work, highs.wall, "the native search", native.wall, highs.peak_megabytes, proofs(highs))


def beside_scip(bench: Bench, work: str, path: Path, size: str) -> Row:
    from pyscipopt import Model

    exported, model = bench.scratch / "model.lp", Model()
    fit(bench, path, "--k", size, "--export-model", str(exported), "--formulation", "sos1")
    model.hideOutput()
    model.readProblem(str(exported))
    model.setParams({"limits/time": 10, "limits/gap": 1e-6})
    scip, highs = time_call(model.optimize, repeats=1), fit(bench, path, "--k", size, "--backend", "highs")
    note = f"{proofs(highs)}; SCIP ended with {model.getStatus()}"
    return Row(work, highs.wall, "SCIP, SOS-1 model", scip.wall, highs.peak_megabytes, note)


def run(bench: Bench) -> Iterator[Row]:
    for p, sizes, name in SHAPES:
        work, instance = f"{name}, k = {sizes}", INSTANCES / f"{name}.csv.gz"
        if instance.exists() and bench.wants(work):
            yield beside_native(bench, work, instance, sizes)
        work = f"A fresh draw, p = {p}, k = {sizes}"
        if bench.wants(work):
            yield beside_native(bench, work, bench.simulate(*BLOCKS, "--p", p), sizes)
    work = "--verify, p = 40, k = 1..15"
    if bench.wants(work):
        timing = fit(bench, bench.simulate(*BLOCKS, "--p", 40), "--verify")
        confirmed = sum(check["verdict"] == "confirmed" for check in timing.json()["verification"]["sizes"])
        yield Row(work, timing.wall, peak_megabytes=timing.peak_megabytes, note=f"{confirmed} confirmed, unscreened")
    work = "One size, p = 40, k = 6"
    if bench.wants(work) and importlib.util.find_spec("pyscipopt"):
        yield beside_scip(bench, work, bench.simulate(*BLOCKS, "--p", 40), "6")
