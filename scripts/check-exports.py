"""Solves the files of `bestsub fit --export-model` with SCIP, Gurobi and CPLEX, and checks their answers.

The models are small enough for the size-limited licences that come with `gurobipy` and `cplex`, which work offline.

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
from typing import NamedTuple

import cplex
import gurobipy
import pyscipopt

ROOT = Path(__file__).resolve().parent.parent
TOLERANCE = 1e-5
SECONDS = 60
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


class Solution(NamedTuple):
    is_optimal: bool
    objective: float
    values: dict[str, float]


def by_scip(path: Path) -> Solution:
    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(str(path))
    model.setParam("limits/time", SECONDS)
    model.optimize()
    values = {variable.name: model.getVal(variable) for variable in model.getVars()}
    return Solution(model.getStatus() == "optimal", model.getObjVal(), values)


def by_gurobi(path: Path) -> Solution:
    settings = {"OutputFlag": 0, "TimeLimit": SECONDS, "MIPGap": 0}
    with gurobipy.Env(params=settings) as environment, gurobipy.read(str(path), environment) as model:
        model.optimize()
        values = {variable.VarName: variable.X for variable in model.getVars()}
        return Solution(model.Status == gurobipy.GRB.OPTIMAL, model.ObjVal, values)


def by_cplex(path: Path) -> Solution:
    with cplex.Cplex() as model:
        model.set_log_stream(None)
        model.set_results_stream(None)
        model.read(str(path))
        model.parameters.timelimit.set(SECONDS)
        model.parameters.mip.tolerances.mipgap.set(0)
        model.solve()
        found = model.solution
        values = dict(zip(model.variables.get_names(), found.get_values(), strict=True))
        is_optimal = found.get_status() in (found.status.MIP_optimal, found.status.optimal_tolerance)
        return Solution(is_optimal, found.get_objective_value(), values)


def check(bestsub: str, arguments: list[str], formulation: str, path: Path) -> None:
    export = ["--export-model", str(path), "--formulation", formulation, "--format", "json", "--quiet"]
    fit = json.loads(subprocess.check_output([bestsub, "fit", *arguments, *export], cwd=ROOT))
    best = fit["models"][0]
    unit = float(path.read_text().splitlines()[1].split()[1])
    for solver, solve in {"SCIP": by_scip, "Gurobi": by_gurobi, "CPLEX": by_cplex}.items():
        is_optimal, objective, values = solve(path)
        chosen = [name for name, value in values.items() if name.startswith("z") and value > 0.5]
        terms = [fit["terms"][term - 1] for term in sorted(int(name[1:].split("_")[0]) for name in chosen)]
        agrees = terms == best["terms"] and math.isclose(unit * objective, best["objective"], rel_tol=TOLERANCE)
        if not (is_optimal and agrees):
            found = f"{terms} at {unit * objective}, {'proved' if is_optimal else 'unproved'}"
            raise SystemExit(f"{path.name}: {solver} has {found}; bestsub has {best['terms']} at {best['objective']}")
        print(f"{path.name}: {solver} agrees, at {unit * objective:.8g}")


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
