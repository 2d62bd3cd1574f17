"""What every benchmark needs: timed commands, R peers, library timings, and rows for one table.

A topic is a module in this folder with `def run(bench: Bench) -> Iterator[Row]`.
"""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Argument = str | int | float | Path


@dataclass(frozen=True)
class Timing:
    """The median cost of some work."""

    wall: float
    cpu: float
    peak_megabytes: float | None = None
    output: str = ""

    def json(self) -> Any:
        """The standard output, read as JSON."""
        return json.loads(self.output)


@dataclass(frozen=True)
class Row:
    """One piece of work, with our seconds beside a peer's."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    peak_megabytes: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        """How many times faster we are."""
        return None if self.peer_seconds is None else self.peer_seconds / self.seconds


def time_call(call: Callable[[], object], repeats: int = 3) -> Timing:
    """Times a Python call in this process."""
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return Timing(statistics.median(walls), statistics.median(cpus))


@dataclass(frozen=True)
class Bench:
    """The built programs, a scratch folder, and the seed of this run's draws."""

    command: Path
    library_program: Path | None
    scratch: Path
    seed: int
    only: str = ""

    def wants(self, work: str) -> bool:
        """Whether `--only` lets this work run. Ask before doing anything costly."""
        return self.only in work

    def time(self, *argv: Argument, repeats: int = 3) -> Timing:
        """Times a whole command, which must succeed."""
        runs = [self._run_once([str(argument) for argument in argv]) for _ in range(repeats)]
        wall, cpu = statistics.median(run.wall for run in runs), statistics.median(run.cpu for run in runs)
        return Timing(wall, cpu, max(run.peak_megabytes or 0 for run in runs) or None, runs[-1].output)

    def bestsub(self, *arguments: Argument, repeats: int = 3) -> Timing:
        """Times the bestsub command."""
        return self.time(self.command, *arguments, repeats=repeats)

    def simulate(self, *flags: Argument, draw: int = 0) -> Path:
        """A fresh CSV file from `bestsub simulate`, with the response `y`."""
        path = self.scratch / f"draw-{len(list(self.scratch.glob('draw-*')))}.csv"
        self.bestsub("simulate", *flags, "--seed", self.seed + draw, "--out", path, repeats=1)
        return path

    def r(self, script: str, *arguments: Argument) -> Any:
        """The JSON that `peers/SCRIPT.R` prints. A peer times its own call, so R's start is not counted."""
        return self.time("Rscript", ROOT / "benches" / "peers" / f"{script}.R", *arguments, repeats=1).json()

    def library(self, topic: str, *arguments: Argument) -> Timing:
        """Runs a topic of `library/main.rs`, which prints its own timings as JSON."""
        if self.library_program is None:
            raise SystemExit("the library benchmarks are not built: run without --no-build")
        return self.time(self.library_program, topic, *arguments, repeats=1)

    def _run_once(self, argv: Sequence[str]) -> Timing:
        # A child inherits its parent's peak memory, so the small GNU time stands between Python and the command.
        meter, memory = shutil.which("gtime") or shutil.which("time"), self.scratch / "peak"
        metered = [meter, "--format=%M", f"--output={memory}", *argv] if meter else argv
        with (self.scratch / "output").open("w+") as output, (self.scratch / "errors").open("w+") as errors:
            start = time.perf_counter()
            child = subprocess.Popen(metered, stdout=output, stderr=errors, cwd=ROOT)
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if child.returncode != 0:
                raise SystemExit(f"{' '.join(argv)} failed:\n{errors.read()}")
            peak = int(memory.read_text()) / 1024 if meter else None
            return Timing(wall, usage.ru_utime + usage.ru_stime, peak, output.read())
