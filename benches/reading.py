"""Reading numeric CSV of several shapes, beside data.table's fread."""

import gzip
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Bench, Row

TALL = (200_000, 100)


def draw(bench: Bench, n: int, p: int) -> Path:
    return bench.simulate("--design", "block", "--n", n, "--p", p)


def respelt(source: Path, name: str, spell: Callable[[float], str], delimiter: str = ",") -> Path:
    """The first twentieth of a table with its numbers written another way, twenty times over."""
    with source.open() as lines:
        header = next(lines).replace(",", delimiter)
        rows = [next(lines).split(",") for _ in range(TALL[0] // 20)]
    body = "".join(delimiter.join(spell(float(value)) for value in row) + "\n" for row in rows)
    path = source.with_name(name)
    path.write_text(header + body * 20)
    return path


def gzipped(source: Path) -> Path:
    path = source.with_suffix(".csv.gz")
    with source.open("rb") as plain, gzip.open(path, "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)
    return path


def read(bench: Bench, work: str, path: Path, text_bytes: int | None = None) -> Row:
    # Every cell is parsed whichever columns are used, and a model of one column costs next to nothing.
    ours = bench.bestsub("fit", path, "-y", "y", "-x", "x1", "--method", "forward")
    speed = f"{(text_bytes or path.stat().st_size) / 1e6 / ours.wall:,.0f} MB/s"
    if text_bytes:
        return Row(work, ours.wall, peak_megabytes=ours.peak_megabytes, note=speed)
    return Row(work, ours.wall, "fread", bench.r("fread", path)["seconds"], ours.peak_megabytes, speed)


def run(bench: Bench) -> Iterator[Row]:
    if bench.wants("read"):
        yield read(bench, "read 1,000 x 100", draw(bench, 1000, 100))
        yield read(bench, "read 594 x 22,277", draw(bench, 594, 22_277))
        tall = draw(bench, *TALL)
        yield read(bench, "read 200,000 x 100", tall)
        short = respelt(tall, "short.csv", lambda value: f"{value:.3f}")
        yield read(bench, "the same, three decimals", short)
        yield read(bench, "the same, gzipped", gzipped(short), short.stat().st_size)
        commas = respelt(tall, "commas.csv", lambda value: f"{value:.3f}".replace(".", ","), ";")
        yield read(bench, "the same, decimal commas", commas)
        yield read(bench, "the same, single digits", respelt(tall, "digits.csv", lambda value: f"{abs(value) % 3:.0f}"))
