"""Solves the files of `bestsub fit --export-model` with SCIP, and holds its answers against bestsub's own.

Usage: python3 scripts/check-exports.py [PATH_TO_BESTSUB]
"""

import csv
import itertools
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

from pyscipopt import Model

ROOT = Path(__file__).resolve().parent.parent
TOLERANCE = 1e-5
# Each of these is syntax in an LP or MPS file, and several become the same word once it is taken out.
AWKWARD_NAMES = ["End", "a b", "a+b", "a-b", "3e5", "x\nSubject To", "\\ ß[1]^2", "'MARKER'", "long " * 80, "s: S1::"]


def with_awkward_names(folder: Path) -> Path:
    """The diabetes data, with names that a careless writer would turn into syntax."""
    with (ROOT / "data" / "diabetes.csv").open(newline="") as source:
        _, *rows = csv.reader(source)
    path = folder / "awkward.csv"
    with path.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows([["y", *AWKWARD_NAMES], *rows])
    return path


def solve(path: Path) -> tuple[float, list[int]]:
    """SCIP's optimal objective in the data's units, and the terms that it chose, counted from 0."""
    model = Model()
    model.hideOutput()
    model.readProblem(str(path))
    model.setParam("limits/time", 60)
    model.optimize()
    if model.getStatus() != "optimal":
        raise SystemExit(f"SCIP ended {path.name} with the status {model.getStatus()}")
    chosen = [v.name for v in model.getVars() if v.name.startswith("z") and model.getVal(v) > 0.5]
    unit = float(path.read_text().splitlines()[1].split()[1])
    return unit * model.getObjVal(), sorted(int(name[1:].split("_")[0]) - 1 for name in chosen)


def check(bestsub: str, arguments: list[str], formulation: str, path: Path) -> None:
    export = ["--export-model", str(path), "--formulation", formulation, "--format", "json", "--quiet"]
    fit = json.loads(subprocess.check_output([bestsub, "fit", *arguments, *export], cwd=ROOT))
    best = fit["models"][0]
    objective, chosen = solve(path)
    terms = [fit["terms"][term] for term in chosen]
    if terms != best["terms"] or not math.isclose(objective, best["objective"], rel_tol=TOLERANCE):
        raise SystemExit(f"{path.name}: SCIP has {terms} at {objective}, not {best['terms']} at {best['objective']}")
    print(f"{path.name}: SCIP agrees, at {objective:.8g}")


def main() -> None:
    bestsub = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "target" / "release" / "bestsub")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        constraints = ["--include", "age", "--weights", "lwt", "--ridge", "0.1"]
        cases = {
            "plain": ["data/diabetes.csv", "-y", "y", "--k", "5"],
            "awkward": [str(with_awkward_names(folder)), "-y", "y", "--k", "3"],
            "constrained": ["data/birthwt.csv", "-y", "bwt", "--exclude", "low", "--k", "4", *constraints],
        }
        for name, formulation, suffix in itertools.product(cases, ["milp", "sos1"], ["lp", "mps"]):
            check(bestsub, cases[name], formulation, folder / f"{name}-{formulation}.{suffix}")


if __name__ == "__main__":
    main()
