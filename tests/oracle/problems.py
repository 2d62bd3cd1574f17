"""A selection problem twice over: as the command is given it, and as the manual says that it is meant."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Subset = frozenset[str]


@dataclass
class Response:
    """The rows in use, with counted rows written out. For Cox, `y` is the time."""

    family: str
    y: Floats
    weights: Floats
    offset: Floats
    events: NDArray[np.bool_]
    start: Floats
    strata: NDArray[np.intp]
    efron: bool
    intercept: bool


@dataclass
class Problem:
    table: pd.DataFrame
    flags: list[str]
    response: Response
    terms: dict[str, Floats]
    # What was drawn, for the tally.
    features: set[str]
    forced: Subset = frozenset()
    constraints: list[Callable[[Subset], bool]] = field(default_factory=list)
    sizes: range = range(0)
    ridge: float = 0.0
    rule: str | None = None
    gamma: float = 1.0
    screened_from: int | None = None
    nbest: int = 1
    within: float | None = None
    max_models: int = 10_000
    limited: bool = False

    def give(self, flag: str, *values: object) -> None:
        self.flags += [f"--{flag}", *map(str, values)]
        self.features.add(flag)

    @property
    def columns(self) -> int:
        return sum(term.shape[1] for term in self.terms.values())

    def admissible(self) -> Iterator[Subset]:
        free = [term for term in self.terms if term not in self.forced]
        for size in self.sizes:
            for chosen in combinations(free, size - len(self.forced)):
                subset = self.forced.union(chosen)
                if all(admits(subset) for admits in self.constraints):
                    yield subset
