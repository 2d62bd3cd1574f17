"""What a constraint costs that every unconstrained optimum already keeps, in CPU time of whole commands.

It needs the files in ../shared/reference/real.
"""

import random
from collections.abc import Iterator

from best_subset import REFERENCE
from harness import Argument, Bench, Row
from real import FILES

NAMES = ["crime", "automobile", "ames", "attrition", "biodeg", "rotterdam55"]


def idle_constraints(terms: list[str], optima: list[list[str]], seed: int) -> dict[str, list[Argument]]:
    source = random.Random(seed)
    unused = [term for term in terms if not any(term in optimum for optimum in optima)]
    costs = {term: source.randint(1, 9) for term in terms}
    budget = max(sum(costs[term] for term in optimum) for optimum in optima)
    return {
        "at most one": ["--at-most-one", ",".join(source.sample(unused, 4))],
        "at least one": ["--at-least-one", ",".join(sorted({optimum[0] for optimum in optima}))],
        "requires": ["--requires", f"{source.choice(unused)}={source.choice(unused[:1] + optima[0])}"],
        "a budget": ["--cost", ",".join(f"{term}={cost}" for term, cost in costs.items()), "--budget", budget],
    }


def run(bench: Bench) -> Iterator[Row]:
    for name, response, flags in FILES if REFERENCE.exists() else []:
        if name not in NAMES or not bench.wants(name):
            continue
        path = REFERENCE / "real" / f"{name}.csv.gz"
        command: list[Argument] = ["fit", path, "-y", response, *flags, "--select", "bic", "--format", "json"]
        free = bench.bestsub(*command, repeats=1)
        result = free.json()
        optima = [model["terms"] for model in [*result["models"], result["selected"]]]
        terms = result["terms"]
        for kind, constraint in idle_constraints(terms, optima, bench.seed).items():
            ours = bench.bestsub(*command, *constraint, repeats=1)
            note = f"{ours.cpu / free.cpu - 1:+.0%}"
            yield Row(f"`{name}`, {kind}", ours.cpu, "no constraint", free.cpu, note=note)
