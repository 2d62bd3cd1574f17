"""The relaxed and adaptive Lasso, MCP, SCAD, ridge and group penalties beside the fastest peer, in CPU time.

The peers are R's glmnet, ncvreg and grpreg, and Python's skglm.
"""

import bisect
import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from harness import ROOT, Bench, Row

SHAPES = [(200, 20), (1000, 100), (10_000, 200), (100, 1000), (400, 4000)]
METHODS = {"": ["relaxed", "adaptive", "mcp", "scad", "ridge"], "group ": ["lasso", "enet", "mcp", "scad"]}
# A peer is stopped once it has taken this many times as long as we did.
PATIENCE = 5


def draw(bench: Bench, n: int, p: int, with_factors: bool) -> Path:
    """The block design. With factors, every other variable is cut into four levels, which again makes `p` columns."""
    path = bench.simulate("--design", "block", "--n", n, "--p", p // 2 if with_factors else p)
    if with_factors:
        header, *rows = csv.reader(path.read_text().splitlines())
        for row in rows:
            row[1::2] = ["abcd"[bisect.bisect([-0.8, 0, 0.6], float(value))] for value in row[1::2]]
        path.write_text("".join(",".join(row) + "\n" for row in [header, *rows]))
    return path


def run(bench: Bench) -> Iterator[Row]:
    # One process for all, since skglm compiles each solver anew in each.
    script, one_thread = ROOT / "benches" / "peers" / "skglm_paths.py", {**os.environ, "OMP_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, script], stdin=pipe, stdout=pipe, text=True, env=one_thread) as skglm:
        assert skglm.stdin and skglm.stdout
        for family, (n, p), kind in product(["linear", "logistic", "poisson", "cox"], SHAPES, METHODS):
            works = {method: f"{family}, {n} x {p}, {kind}{method}" for method in METHODS[kind]}
            if not (methods := [method for method, work in works.items() if bench.wants(work)]):
                continue
            file = draw(bench, n, p, with_factors=bool(kind))
            ours = bench.library("paths", file, family, *methods).json()
            limits = {method: PATIENCE * seconds for method, seconds in ours.items()}
            in_r = bench.r("penalties", file, family, json.dumps(limits))
            limits = {method: min(limit, *in_r[method].values()) for method, limit in limits.items()}
            print(json.dumps([str(file), family, limits]), file=skglm.stdin, flush=True)
            for method, seconds in json.loads(skglm.stdout.readline()).items():
                in_r[method]["skglm"] = seconds
            for method, peers in in_r.items():
                peer = min(peers, key=peers.get)
                note = "at least: the peer may have been stopped" if peers[peer] > PATIENCE * ours[method] else ""
                yield Row(works[method], ours[method], peer, peers[peer], note=note)
