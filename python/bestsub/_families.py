"""The kinds of outcome: how each is read, and what is predicted of it."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import d2_tweedie_score
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from bestsub import _native
from bestsub._data import Block, Floats, Table, free_name, label_of, numbers, survival_parts
from bestsub._results import Fit
from bestsub._selector import PerRow, Selector, Settings

_PLAIN_LABELS = (["0", "1"], ["1", "2"], ["-1", "1"], ["false", "true"], ["no", "yes"])
_INTERCEPT = """
    fit_intercept : bool
        Whether models have an intercept.
    """


@dataclass(eq=False, repr=False, kw_only=True)
class Linear(RegressorMixin, Selector):
    _PARAMETERS = _INTERCEPT

    fit_intercept: bool = True

    def _outcome(self, y: Any, taken: Sequence[str]) -> tuple[list[Block], Settings]:
        response = numbers(y, "y", taken)
        return [response], {"response": response.names[0], "no_intercept": not self.fit_intercept}

    def predict(self, X: Table, *, k: int | None = None, penalty: float | None = None, offset: PerRow = None) -> Floats:
        """The expected response under the chosen model, or under the path's model of this size or penalty."""
        return self._predict(X, k, penalty, offset, link=True)


@dataclass(eq=False, repr=False, kw_only=True)
class Poisson(RegressorMixin, Selector):
    _PARAMETERS = _INTERCEPT

    fit_intercept: bool = True

    def _outcome(self, y: Any, taken: Sequence[str]) -> tuple[list[Block], Settings]:
        response = numbers(y, "y", taken)
        return [response], {"family": "poisson", "response": response.names[0], "no_intercept": not self.fit_intercept}

    def predict(self, X: Table, *, k: int | None = None, penalty: float | None = None, offset: PerRow = None) -> Floats:
        """The expected count under the chosen model, or under the path's model of this size or penalty."""
        return self._predict(X, k, penalty, offset, link=False)

    def score(self, X: Table, y: Any, sample_weight: ArrayLike | None = None, *, offset: PerRow = None) -> float:
        """The share of the Poisson deviance that is explained."""
        return float(d2_tweedie_score(y, self.predict(X, offset=offset), sample_weight=sample_weight, power=1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class Logistic(ClassifierMixin, Selector):
    _PARAMETERS = f"""{_INTERCEPT}firth : bool
        Whether the chosen model is estimated by Firth's penalised likelihood, which is finite under separation.
    """

    fit_intercept: bool = True
    firth: bool = False

    def _outcome(self, y: Any, taken: Sequence[str]) -> tuple[list[Block], Settings]:
        name = free_name(getattr(y, "name", None), "y", taken)
        labels = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)
        codes, self.classes_ = pd.factorize(labels, sort=True)
        check_classification_targets(self.classes_)
        if len(self.classes_) > 2:
            raise ValueError(f"Only binary classification is supported, and y has {len(self.classes_)} classes")
        levels = [label_of(level) for level in self.classes_]
        response = Block([name], np.where(codes < 0, np.nan, codes)[:, None], {0: levels})
        # What a formula computes is 0/1 or FALSE/TRUE, which needs no name.
        is_computed = self.formula is not None and self.classes_.dtype == bool
        positive = levels[-1] if levels and not is_computed else None
        # scikit-learn requires a classifier to take any two labels, and fixes which one its coefficients describe.
        is_text = len(levels) == 2 and isinstance(self.classes_[0], str)
        if is_text and [level.lower() for level in levels] not in _PLAIN_LABELS:
            advice = f"the event is {levels[1]!r}, which is classes_[1]; for the other, fit y == {levels[0]!r}"
            warnings.warn(advice, stacklevel=4)
        roles = {"family": "logistic", "response": name, "positive": positive, "no_intercept": not self.fit_intercept}
        return [response], roles

    def _stand_in(self, features: Block) -> Any:
        left = str(self.formula).split("~")[0].strip()
        name = left.removeprefix("factor(").removesuffix(")") if left.startswith("factor(") else left
        if name.strip("`") not in features.names:
            return np.array([False, True])
        column = features.names.index(name.strip("`"))
        values = features.values[:, column]
        values = values[~np.isnan(values)]
        return np.array(features.levels[column])[values.astype(int)] if column in features.levels else values

    def _keep(self, result: Fit, names: list[str], overview: Settings) -> None:
        super()._keep(result, names, overview)
        self.coef_, self.intercept_ = self.coef_[None, :], np.array([self.intercept_])

    def decision_function(
        self, X: Table, *, k: int | None = None, penalty: float | None = None, offset: PerRow = None
    ) -> Floats:
        """The log-odds of `classes_[1]` under the chosen model, or the path's model of this size or penalty."""
        return self._predict(X, k, penalty, offset, link=True)

    def predict_proba(
        self, X: Table, *, k: int | None = None, penalty: float | None = None, offset: PerRow = None
    ) -> Floats:
        """The probability of each of `classes_`."""
        event = self._predict(X, k, penalty, offset, link=False)
        return np.column_stack([1 - event, event])

    def predict(
        self, X: Table, *, k: int | None = None, penalty: float | None = None, offset: PerRow = None
    ) -> NDArray[Any]:
        """The likelier class."""
        is_event = self.decision_function(X, k=k, penalty=penalty, offset=offset) > 0
        return np.asarray(self.classes_[is_event.astype(int)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class Cox(Selector):
    _PARAMETERS = """
    ties : {"efron", "breslow"}
        The rule for events at the same time. `y` has two columns, the time and the event (1 or True), or is a
        structured array as in scikit-survival. With three, the first is the start of each row's time at risk.
    positive : float, bool or sequence of them, optional
        The status that marks an event; all others are censored. It is needed unless the status is coded 0/1, 1/2,
        -1/1 or False/True, and always for a column named for censoring, such as `CNSR`.
    """

    ties: str = "efron"
    positive: float | Sequence[float] | None = None

    def _outcome(self, y: Any, taken: Sequence[str]) -> tuple[list[Block], Settings]:
        starts, times, events = survival_parts(y)
        time = numbers(times, "time", taken)
        event = numbers(events, "event", [*taken, *time.names])
        roles = {"family": "cox", "response": time.names[0], "event": event.names[0], "ties": self.ties}
        start = [] if starts is None else [numbers(starts, "start", [*taken, *time.names, *event.names])]
        if start:
            roles["start"] = start[0].names[0]
        labels = [] if self.positive is None else np.ravel(self.positive).tolist()
        positive = ",".join(label if isinstance(label, str) else str(float(label)) for label in labels)
        return [time, event, *start], roles | {"positive": positive or None}

    def predict(self, X: Table, *, k: int | None = None, penalty: float | None = None, offset: PerRow = None) -> Floats:
        """The risk score, which is the linear predictor: higher means an earlier event."""
        return self._predict(X, k, penalty, offset, link=True)

    def predict_survival(
        self,
        X: Table,
        times: ArrayLike,
        *,
        interval: bool = False,
        level: float | None = None,
        k: int | None = None,
        penalty: float | None = None,
        offset: PerRow = None,
        strata: PerRow = None,
    ) -> pd.DataFrame:
        """The chance of surviving each time T, as `survival_T`; with `interval`, also `lower_T` and `upper_T`."""
        asked = {"times": np.ravel(times).astype(float), "interval": "confidence" if interval else None, "level": level}
        columns = self._forecast(X, k, penalty, asked, offset=offset, strata=strata)
        return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None).filter(like="_")

    def score(self, X: Table, y: Any, *, offset: PerRow = None) -> float:
        """Harrell's concordance of the risk scores with the times, over all pairs of rows whatever their strata."""
        starts, *parts = survival_parts(y)
        if starts is not None:
            raise ValueError("this concordance is for rows that are at risk from time 0: use bestsub.validate")
        times, events = (np.ravel(part).astype(float) for part in parts)
        labels = json.loads(self._fitted()._outcome.overview())["event_label"].split(" or ")
        is_event = np.isin(events, [1.0 if label == "TRUE" else float(label) for label in labels])
        risks = self.predict(X, offset=offset)
        return _native.concordance(times.tolist(), is_event.tolist(), risks.tolist())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags
