"""Runs the benchmarks beside their peers, and prints a Markdown table for each topic.

R peers need Debian's r-cran-leaps, r-cran-glmnet, r-cran-survival and r-cran-jsonlite. Peak memory needs GNU time.
"""

import argparse
import importlib
import os
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, Bench, Row

RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
TOPICS = sorted({path.stem for path in (ROOT / "benches").glob("*.py")} - {"run", "harness"})


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="topic", help=f"of {', '.join(TOPICS)}; default: all")
    parser.add_argument("--only", default="", metavar="TEXT", help="only work whose name holds this text")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the simulated data")
    parser.add_argument("--no-build", action="store_true", help="time the programs that are already built")
    arguments = parser.parse_args()
    for topic in set(arguments.topics) - set(TOPICS):
        parser.error(f"no topic is called '{topic}': use {', '.join(TOPICS)}")
    return arguments


def newest_library_program() -> Path | None:
    """The last build of benches/library, which its dependency file tells from the tests of that name."""
    built = [path for path in RELEASE.glob("deps/library-*.d") if "benches/library" in path.read_text()]
    programs = [path.with_suffix("") for path in built if path.with_suffix("").exists()]
    return max(programs, key=lambda path: path.stat().st_mtime, default=None)


def in_seconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.{2 if seconds < 10 else 1}f} s"


def table_line(row: Row) -> str:
    ratio = "" if row.ratio is None else f"{row.ratio:,.{1 if row.ratio < 100 else 0}f}x"
    memory = "" if row.peak_megabytes is None else f"{row.peak_megabytes:,.0f} MB"
    cells = [row.work, in_seconds(row.seconds), row.peer, in_seconds(row.peer_seconds), ratio, memory, row.note]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    arguments = parse_arguments()
    if not arguments.no_build:
        build = ["cargo", "build", "--release", "--package", "bestsub", "--bins", "--bench", "library"]
        subprocess.run(build, cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(RELEASE / "bestsub", newest_library_program(), Path(scratch), arguments.seed, arguments.only)
        for topic in arguments.topics or TOPICS:
            print(f"\n## {topic}\n\n| Work | bestsub | Peer | Its time | Ratio | Peak memory | Note |")
            print("|---|--:|---|--:|--:|--:|---|", flush=True)
            for row in importlib.import_module(topic).run(bench):
                print(table_line(row), flush=True)


if __name__ == "__main__":
    main()
