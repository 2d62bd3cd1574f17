"""What surrounds every call of the native module: settings as JSON, threads and progress."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import TypeAlias

import numpy as np
import pandas as pd

Observer: TypeAlias = Callable[[str, int, int], object]
Progress: TypeAlias = bool | Observer | None
Runner: TypeAlias = tuple[int, Observer | None, Callable[[str], None] | None]

# Seconds of work before progress is shown.
PATIENCE = 0.5
CONSTRAINTS = ("hierarchy", "at_most_one", "at_least_one", "requires", "cost", "budget", "max_correlation")


def as_json(settings: Mapping[str, object]) -> str:
    """Settings of None are left out, so that every default is the library's."""
    return json.dumps(given(settings), default=_plain, allow_nan=False)


def given(settings: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in settings.items() if value is not None}


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return value.tolist()
    if isinstance(value, range | set | frozenset):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{value!r} cannot be a setting")


class _ProgressLine:
    """One line on standard error, which is rewritten in place and cleared at the end."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.shown = ""

    def __call__(self, unit: str, done: int, total: int) -> None:
        seconds = time.monotonic() - self.started
        if seconds >= PATIENCE:
            self.show(f"bestsub: {f'{done}/{total} {unit}, ' if total else ''}{seconds:.0f} s so far")

    def note(self, text: str) -> None:
        self.show("")
        print(f"bestsub: {text}", file=sys.stderr, flush=True)

    def show(self, line: str) -> None:
        if line != self.shown:
            print(f"\r{line:{len(self.shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self.shown = line


def _someone_watches() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def running(threads: int | None, progress: Progress) -> Iterator[Runner]:
    """The threads of one call, its observer, and what says that it will be long, whether or not someone watches."""
    if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
        raise ValueError(f"threads must be a positive whole number or None, not {threads!r}")
    if callable(progress):
        yield threads or 0, progress, None
    elif progress or progress is None:
        line = _ProgressLine()
        try:
            yield threads or 0, line if progress or _someone_watches() else None, line.note
        finally:
            line.show("")
    else:
        yield threads or 0, None, None
