"""Variable selection: best subsets with a proof of optimality, stepwise, elastic net and stability.

The estimators follow scikit-learn. `compare`, `simulate`, `stability` and `validate` are the commands so named.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bestsub._native import VERSION, DegenerateDataError

if TYPE_CHECKING:
    from bestsub._estimators import (
        BestSubset,
        BestSubsetClassifier,
        BestSubsetCox,
        BestSubsetPoisson,
        ElasticNetPath,
        ElasticNetPathClassifier,
        ElasticNetPathCox,
        ElasticNetPathPoisson,
        Stepwise,
        StepwiseClassifier,
        StepwiseCox,
        StepwisePoisson,
    )
    from bestsub._results import Comparison, Fit, SelectionWarning, Simulated, Stability, UnprovedWarning, Validation
    from bestsub._workflows import compare, simulate, stability, validate

__version__ = VERSION
__all__ = [
    "BestSubset",
    "BestSubsetClassifier",
    "BestSubsetCox",
    "BestSubsetPoisson",
    "Comparison",
    "DegenerateDataError",
    "ElasticNetPath",
    "ElasticNetPathClassifier",
    "ElasticNetPathCox",
    "ElasticNetPathPoisson",
    "Fit",
    "SelectionWarning",
    "Simulated",
    "Stability",
    "Stepwise",
    "StepwiseClassifier",
    "StepwiseCox",
    "StepwisePoisson",
    "UnprovedWarning",
    "Validation",
    "compare",
    "simulate",
    "stability",
    "validate",
]

if not TYPE_CHECKING:
    # The command lives in this package too, and importing scikit-learn takes longer than most of its runs.
    def __getattr__(name: str) -> object:
        for module in ("_results", "_estimators", "_workflows") if name in __all__ else ():
            if found := getattr(import_module(f"bestsub.{module}"), name, None):
                globals()[name] = found
                return found
        raise AttributeError(f"module 'bestsub' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
