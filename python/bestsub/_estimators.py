"""The three methods, and each of them in each family."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from bestsub._data import Floats, Table
from bestsub._families import Cox, Linear, Logistic, Poisson
from bestsub._results import Fit
from bestsub._selector import PerRow, Selector, Settings, Sizes


@dataclass(eq=False, repr=False)
class _BestSubset(Selector):
    _PARAMETERS = """
    backend : {"native", "highs"}
        Who proves a linear model's subsets.
    nbest : int
        How many of the best subsets of each size to find.
    within : float, optional
        Also find every model whose criterion is within this of the best: see `result_.near_best` and
        `predict_averaged`.
    ridge : float, sequence of float or "tuned"
        The penalty on the squared coefficients of unit-length columns. The rule chooses among several, or among seven
        from 0 to 3 for "tuned".
    time_limit, time_limit_per_k, work_limit : float, optional
        Seconds in all, seconds for each size, and counted effort, which gives the same result on every run.
        With none of them the limit is 60 seconds. A fit that stops unproved gives an `UnprovedWarning`.
    """

    k: Sizes = None
    _: KW_ONLY
    backend: str = "native"
    nbest: int = 1
    within: float | None = None
    ridge: ArrayLike = 0.0
    time_limit: float | None = None
    time_limit_per_k: float | None = None
    work_limit: float | None = None

    def _method(self) -> Settings:
        methods = {"native": "bss", "highs": "bss-highs"}
        if self.backend not in methods:
            raise ValueError(f"backend must be 'native' or 'highs', not {self.backend!r}")
        same_names = ("k", "nbest", "within", "ridge", "time_limit", "time_limit_per_k", "work_limit")
        settings = {"method": methods[self.backend]} | {name: getattr(self, name) for name in same_names}
        is_tuned = isinstance(self.ridge, str) and self.ridge == "tuned"
        if self.backend == "native" and (is_tuned or np.ndim(self.ridge) > 0):
            settings |= {"method": "bss-ridge", "ridge": None, "ridges": None if is_tuned else self.ridge}
        return settings

    def predict_averaged(self, X: Table, *, link: bool = False, offset: PerRow = None) -> Floats:
        """The weighted mean over the models of `within`: of their expected responses, probabilities of the event or
        risk scores, or with `link` of their linear predictors."""
        return self._forecast(X, None, None, {"link": link}, averaged=True, offset=offset)["prediction"]


@dataclass(eq=False, repr=False)
class _Stepwise(Selector):
    _PARAMETERS = """
    direction : {"forward", "backward", "both"}
        Whether terms enter or leave.
    change_in_estimate : float, optional
        The threshold of augmented backward elimination: a term stays if dropping it moves another this much.
    wald : bool
        Whether backward elimination by `p=` uses Wald tests in place of likelihood-ratio tests.
    """

    k: Sizes = None
    _: KW_ONLY
    direction: str = "forward"
    change_in_estimate: float | None = None
    wald: bool = False

    def _method(self) -> Settings:
        methods = {"forward": "forward", "backward": "backward", "both": "stepwise"}
        if self.direction not in methods:
            raise ValueError(f"direction must be 'forward' or 'backward', or 'both', not {self.direction!r}")
        if self.change_in_estimate is not None:
            if self.direction != "backward":
                raise ValueError("change_in_estimate is for direction='backward'")
            methods["backward"] = f"abe:{self.change_in_estimate}"
        return {"method": methods[self.direction], "k": self.k, "tuning": {"wald": self.wald}}


@dataclass(eq=False, repr=False)
class _ElasticNetPath(Selector):
    _PARAMETERS = """
    method : {"enet", "relaxed", "adaptive", "mcp", "scad", "ridge"}
        The penalty. "mcp:3" and "scad:3.7" give gamma.
    split_factors : bool
        Whether the columns of a factor or group are penalised singly, as in glmnet.
    l1_ratio : float
        The Lasso's share of an elastic net's penalty, which glmnet and the command call alpha. 1 is the Lasso.
    penalties : float or sequence of float, optional
        glmnet's lambda, in place of the automatic grid. One penalty needs no rule. The chosen one becomes
        `penalty_`, and those of the path `penalties_`.
    n_penalties : int, optional
        The length of the automatic grid: 100 by default.
    penalty_min_ratio : float, optional
        The grid's last penalty over its first: 1e-4 by default, or 1e-2 where n < p.
    """

    k: Sizes = None
    _: KW_ONLY
    method: str = "enet"
    split_factors: bool = False
    l1_ratio: float = 0.5
    penalties: ArrayLike | None = None
    n_penalties: int | None = None
    penalty_min_ratio: float | None = None

    def _method(self) -> Settings:
        if str(self.method).partition(":")[0] not in ("enet", "relaxed", "adaptive", "mcp", "scad", "ridge"):
            raise ValueError(f"method must be enet, relaxed, adaptive, mcp, scad or ridge, not {self.method!r}")
        net = "lasso" if self.l1_ratio == 1 else f"enet:{self.l1_ratio}"
        return {
            "method": net if self.method == "enet" else self.method,
            "split_factors": self.split_factors,
            "k": self.k,
            "lambda": None if self.penalties is None else np.ravel(self.penalties),
            "lambdas": self.n_penalties,
            "lambda_min_ratio": self.penalty_min_ratio,
        }

    def _keep(self, result: Fit, names: list[str], overview: Settings) -> None:
        super()._keep(result, names, overview)
        self.penalty_: float | None = overview["lambda"]
        self.penalties_: Floats = np.array(overview["lambdas"])


@dataclass(eq=False, repr=False)
class BestSubset(_BestSubset, Linear):
    """Linear regression on the best subset of the features, with a proof of optimality."""


@dataclass(eq=False, repr=False)
class BestSubsetClassifier(_BestSubset, Logistic):
    """Logistic regression on the best subset of the features, with a proof of optimality."""


@dataclass(eq=False, repr=False)
class BestSubsetPoisson(_BestSubset, Poisson):
    """Poisson regression on the best subset of the features, with a proof of optimality."""


@dataclass(eq=False, repr=False)
class BestSubsetCox(_BestSubset, Cox):
    """Cox regression on the best subset of the features, with a proof of optimality."""


@dataclass(eq=False, repr=False)
class Stepwise(_Stepwise, Linear):
    """Linear regression by forward selection or backward elimination."""


@dataclass(eq=False, repr=False)
class StepwiseClassifier(_Stepwise, Logistic):
    """Logistic regression by forward selection or backward elimination."""


@dataclass(eq=False, repr=False)
class StepwisePoisson(_Stepwise, Poisson):
    """Poisson regression by forward selection or backward elimination."""


@dataclass(eq=False, repr=False)
class StepwiseCox(_Stepwise, Cox):
    """Cox regression by forward selection or backward elimination."""


@dataclass(eq=False, repr=False)
class ElasticNetPath(_ElasticNetPath, Linear):
    """Linear regression along a Lasso or elastic-net path, on glmnet's scale."""


@dataclass(eq=False, repr=False)
class ElasticNetPathClassifier(_ElasticNetPath, Logistic):
    """Logistic regression along a Lasso or elastic-net path, on glmnet's scale."""


@dataclass(eq=False, repr=False)
class ElasticNetPathPoisson(_ElasticNetPath, Poisson):
    """Poisson regression along a Lasso or elastic-net path, on glmnet's scale."""


@dataclass(eq=False, repr=False)
class ElasticNetPathCox(_ElasticNetPath, Cox):
    """Cox regression along a Lasso or elastic-net path, on glmnet's scale."""
