"""CPU seconds of skglm's warm-started paths at its default accuracy, on our grid, compilation not counted.

Each line of input is `[FILE, FAMILY, {METHOD: LIMIT}]`, and is answered by a line for the methods that skglm has.
"""

import contextlib
import csv
import json
import signal
import sys
import time
import warnings
from typing import Any

import numpy as np
from skglm import datafits, penalties, solvers
from skglm.utils.jit_compilation import compiled_clone


def read(file: str) -> tuple[Any, list[Any]]:
    """The response, and the columns of each term."""
    with open(file, newline="") as text:
        _, *rows = csv.reader(text)
    y, *columns = zip(*rows, strict=True)
    terms = [
        np.array(column)[:, None] == np.unique(column)[1:] if column[0].isalpha() else np.array(column)[:, None]
        for column in columns
    ]
    return np.array(y, float), [term.astype(float) for term in terms]


def problem(family: str, method: str, y: Any, widths: Any) -> tuple[Any, Any, Any, Any] | None:
    """The response, loss, penalty and solver."""
    response = {
        "linear": y - y.mean(),
        "logistic": np.sign(y),
        "poisson": np.floor(np.exp(y / 10 + 0.5)),
        "cox": np.column_stack([np.exp(-y / 10), np.arange(1, len(y) + 1) % 4 != 0]),
    }[family]
    has_intercept = family in ("logistic", "poisson")
    if widths.max() > 1:
        if method != "lasso" or family not in ("linear", "logistic"):
            return None
        groups = np.append(0, widths.cumsum()).astype(np.int32), np.arange(widths.sum(), dtype=np.int32)
        penalty = penalties.WeightedGroupL2(1.0, np.sqrt(widths), *groups)
        if family == "linear":
            return response, datafits.QuadraticGroup(*groups), penalty, solvers.GroupBCD()
        return response, datafits.LogisticGroup(*groups), penalty, solvers.GroupProxNewton(fit_intercept=True)
    penalty = {
        "mcp": penalties.MCPenalty(1.0, 3.0),
        "scad": penalties.SCAD(1.0, 3.7),
        "ridge": penalties.L1_plus_L2(1.0, 0.0),
    }.get(method)
    loss = {"linear": datafits.Quadratic, "logistic": datafits.Logistic, "poisson": datafits.Poisson}
    solver = solvers.AndersonCD if family == "linear" else solvers.ProxNewton
    return penalty and (response, loss.get(family, datafits.Cox)(), penalty, solver(fit_intercept=has_intercept))


def path_seconds(x: Any, parts: tuple[Any, Any, Any, Any], method: str, limit: float) -> float:
    """Standardising is not counted either. A path that is stopped at the limit counts for less than it needs."""
    (response, loss, penalty, solver), (n, p) = parts, x.shape
    loss, penalty = compiled_clone(loss), compiled_clone(penalty)
    b, eta = np.zeros(p + solver.fit_intercept), np.zeros(n)
    if hasattr(loss, "initialize"):
        loss.initialize(x, response)
    slopes = loss.raw_grad(response, eta) if hasattr(loss, "raw_grad") else response / n
    largest, last = np.abs(x.T @ (slopes - slopes.mean())).max(), 1e-2 if n < p else 1e-4
    grid = largest * (np.geomspace(1e3, 10 * last, 100) if method == "ridge" else np.geomspace(1, last, 100))
    penalty.alpha = grid[5]
    solver.solve(x, response, loss, penalty, b.copy(), eta.copy())
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, 1.1 * limit + 0.01)
    # Where the rows are separated it may divide by a curvature of 0, and its path ends there as ours does.
    with contextlib.suppress(KeyboardInterrupt, ZeroDivisionError, SystemError):
        for penalty.alpha in grid:
            b = solver.solve(x, response, loss, penalty, b, eta, run_checks=False)[0]
    signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start


def main() -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    for file, family, limits in map(json.loads, sys.stdin):
        y, terms = read(file)
        x = np.asfortranarray(np.hstack([np.linalg.qr(term - term.mean(0))[0] for term in terms]) * np.sqrt(len(y)))
        widths = np.array([term.shape[1] for term in terms])
        problems = {method: problem(family, method, y, widths) for method in limits}
        seconds = {name: path_seconds(x, parts, name, limits[name]) for name, parts in problems.items() if parts}
        print(json.dumps(seconds), flush=True)


if __name__ == "__main__":
    main()
