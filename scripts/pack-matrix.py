#!/usr/bin/env python3
"""Packs a CSV matrix into the format of data/*.bin.gz: pack-matrix.py MATRIX.csv OUT.bin.gz"""

import csv
import gzip
import struct
import sys
from decimal import Decimal
from pathlib import Path


def thousandths(cell: str) -> int:
    value = Decimal(cell) * 1000
    if value != int(value) or not 0 <= value < 2**16:
        sys.exit(f"{cell} is not a whole number of thousandths from 0 to 65.535")
    return int(value)


def main(source: Path, target: Path) -> None:
    with source.open(newline="") as file:
        names, *rows = csv.reader(file)
    values = [thousandths(cell) for column in zip(*rows, strict=True) for cell in column]
    packed = ",".join(names).encode() + b"\n" + struct.pack(f"<{len(values)}H", *values)
    target.write_bytes(gzip.compress(packed, mtime=0))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
