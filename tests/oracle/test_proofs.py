"""The command's proofs against enumeration, by code that knows the product only from its manual.

BESTSUB_PROBLEMS sets how many problems are drawn, and BESTSUB_FIRST_SEED where they start. `pytest -s` shows the tally.
"""

import json
import os
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from claims import Enumeration
from drawing import draw
from likelihoods import Borderline
from problems import Problem

COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).resolve().parents[2] / "target"), "release", "bestsub")

# Problems that every run includes. In each, a constraint bars a column but not its copy.
TELLING_SEEDS = (10547, 12243)


def run_on(problem: Problem, data: Path) -> subprocess.CompletedProcess[str]:
    problem.table.to_csv(data, index=False)
    # Naming a code for missing values says that a -9 is a number.
    command = [str(COMMAND), "fit", str(data), *problem.flags, "--na", "NA", "--format", "json", "--quiet"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def fault_of(problem: Problem, data: Path, tally: Counter[str]) -> str | None:
    """The first false claim about the problem, with a command that repeats it. Only then is the file `data` kept."""
    run = run_on(problem, data)
    tally.update(f"with {feature}" for feature in problem.features)
    try:
        enumeration = Enumeration(problem, tally)
        if run.returncode == 0:
            enumeration.check(json.loads(run.stdout))
        else:
            assert run.returncode == 2, run.stderr
            enumeration.check_refusal(run.stderr)
    except Borderline as reason:
        tally.update(["borderline", f"borderline: {reason}"])
    except AssertionError as fault:
        return f"{fault}\n  {shlex.join(run.args)}"
    data.unlink()
    return None


def test_every_claim_holds_against_enumeration(tmp_path: Path) -> None:
    first, count = int(os.environ.get("BESTSUB_FIRST_SEED", 0)), int(os.environ.get("BESTSUB_PROBLEMS", 400))
    seeds = [*TELLING_SEEDS, *range(first, first + count)]
    tally: Counter[str] = Counter()
    with threadpool_limits(1):
        outcomes = [fault_of(draw(seed), tmp_path / f"{seed}.csv", tally) for seed in seeds]
    faults = list(filter(None, outcomes))
    print(*(f"{number:9} {what}" for what, number in sorted(tally.items())), sep="\n")
    assert not faults, "\n".join(faults)
    # Neither skipping nor claiming nothing is a way to pass.
    assert tally["borderline"] <= 1 + 0.03 * count
    assert tally["sizes: optimal"] >= 3 * count
    assert tally["choices: optimal"] >= 0.4 * count
    assert tally["near-best sets: complete"] >= 0.15 * count


def test_false_claims_are_caught(tmp_path: Path) -> None:
    """The oracle's own test, on a true result that is falsified in one place at a time."""
    wanted = {"linear", "within"}
    unwanted = {"cut short", "max-models", "k", "highs", "few rows"}
    problem = next(p for p in map(draw, range(1000)) if wanted <= p.features and not unwanted & p.features)
    enumeration, output = Enumeration(problem, Counter()), run_on(problem, tmp_path / "data.csv").stdout
    enumeration.check(json.loads(output))

    result = json.loads(output)
    result["models"][0]["certificate"]["lower_bound"] *= 1 + 1e-8
    with pytest.raises(AssertionError, match="bound over"):
        enumeration.check(result)

    result = json.loads(output)
    result["selected"] = max(result["models"], key=lambda model: model["criteria"][problem.rule])
    with pytest.raises(AssertionError, match="is beaten by"):
        enumeration.check(result)

    problem.within = 1000
    with pytest.raises(AssertionError, match="set lacks"):
        enumeration.check(json.loads(output))
