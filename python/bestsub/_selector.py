"""What all estimators share: fitting, the fitted attributes, prediction and feature selection."""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from bestsub import _native
from bestsub._calls import CONSTRAINTS, Progress, as_json, given, running
from bestsub._data import Block, Floats, Table, in_pandas, label_of, labels, numbers, predictors
from bestsub._results import Fit, SelectionWarning, UnprovedWarning

if TYPE_CHECKING:
    from typing_extensions import Self

Sizes: TypeAlias = int | str | Sequence[int] | None
Columns: TypeAlias = str | int | Sequence[str | int]
Settings: TypeAlias = dict[str, Any]
# A value for each row, or the name of the column of X that holds them.
PerRow: TypeAlias = ArrayLike | pd.DataFrame | str | None
ROW_ROLES = ("offset", "strata", "start", "cluster", "counts")

SHARED_DOCUMENTATION = """
    k : int, sequence of int or str, optional
        The numbers of terms, such as `5`, `range(1, 11)` or `"1..10"`. One size needs no rule.
    select : str, optional
        The rule that chooses one model: `aic`, `aicc`, `bic`, `hqc`, `ebic`, `mbic2`, `cp`, `cv`, `cv-1se`,
        `stability` or `p=0.157`. By default BIC for best subset, AIC for stepwise and `cv` for the elastic net;
        EBIC replaces the first two where p is at least n/2.
    formula : str, optional
        The model in R's notation, such as `"log(y) ~ ns(age, 3) + sex * dose"`. `X` then holds the response too,
        or else `y` is given and the formula starts with `~`. Incomplete rows are dropped, with a warning.
    hierarchy : {"strong", "weak", "none"}, optional
        Whether an interaction needs all of its lower terms, which is the default, or at least one.
    at_most_one, at_least_one : sequence of sequences of str, optional
        Sets of terms, of which a model holds one at most, or one at least.
    requires : mapping of str to sequence of str, optional
        For some terms, others without which no model holds them.
    cost, budget : mapping of str to float, and float, optional
        What terms cost, and the most that a model may. Other terms are free.
    max_correlation : float, optional
        The strongest correlation between two chosen terms of one column each.
    reference : mapping of str to label, optional
        The reference level of some factors.
    missing_level : bool
        Whether the missing values of a factor are a level of their own.
    fold_column : str, optional
        The column of `X` that holds your own folds. It is no candidate.
    screened_from : int, optional
        The number of candidates before you screened them, for EBIC and mBIC2.
    include : column or sequence of columns, optional
        The names or positions of columns that every model holds, unpenalised.
    groups : mapping of str to columns, optional
        Columns that enter and leave together, as one term of that name.
    split_factors : bool
        Whether a factor's dummy columns are selected singly.
    folds, gamma, tau, false_selections, half_samples : optional
        The constants of the rules: 10 folds; EBIC's gamma of 1; and for stability selection a share of 0.6,
        1 expected false selection and 100 half-samples.
    options : mapping, optional
        Any other option of the method or its rule, by its name in a study file, such as `{"max_terms": 20}`.
    seed : int, optional
        The seed of folds and half-samples. The default is fixed.
    threads : int, optional
        By default one for each core. Results do not depend on it.
    progress : bool or callable, optional
        Whether long work shows progress; by default it does in a terminal or a notebook. A callable is
        given the unit, the count done and the total.

    Attributes
    ----------
    coef_, intercept_
        The chosen model in the data's units, with 0 for a column that is left out.
    coef_names_ : ndarray of str
        The column of each coefficient. A factor has one for each level but its first in byte order.
    support_ : ndarray of bool
        Whether each feature is selected.
    selected_terms_ : list of str
        The chosen model's terms; `k_` is their number.
    path_, coef_path_ : DataFrame
        A row for each model of the path: its size, terms, fit and criteria; and its coefficients.
    certificates_ : DataFrame
        What best subset proved for each size; `certificate_` is what it proved of the chosen model.
    result_ : Fit
        Everything else: standard errors, scores, the JSON and the report.
    """


def _names_of(columns: Columns, names: Sequence[str]) -> list[str]:
    listed = [columns] if isinstance(columns, str | Integral) else list(columns)  # type: ignore[arg-type]
    for column in listed:
        if isinstance(column, bool) or not (isinstance(column, str) or column in range(-len(names), len(names))):
            raise ValueError(f"{column!r} is neither the name nor the position of one of {len(names)} columns")
    return [column if isinstance(column, str) else names[int(column)] for column in listed]


def _role(role: str, values: Any, blocks: list[Block]) -> list[str]:
    """The names of a role's columns. Unless they are in X, which is the first block, they become another block."""
    if isinstance(values, str):
        return [values]
    features = blocks[0]
    if role == "strata" and isinstance(values, list) and len(values) < len(features.values):
        return _names_of(values, features.names)
    if np.ndim(values) == 0:
        values = np.full(len(features.values), values)
    taken = [name for block in blocks for name in block.names]
    blocks.append((labels if role in ("strata", "cluster") else numbers)(values, role, taken))
    return blocks[-1].names


@dataclass(eq=False, repr=False, kw_only=True)
class Selector(SelectorMixin, BaseEstimator):
    """The base of the estimators, each of which adds a method and a family."""

    select: str | None = None
    formula: str | None = None
    hierarchy: str | None = None
    at_most_one: Sequence[Sequence[str]] | None = None
    at_least_one: Sequence[Sequence[str]] | None = None
    requires: Mapping[str, Sequence[str]] | None = None
    cost: Mapping[str, float] | None = None
    budget: float | None = None
    max_correlation: float | None = None
    reference: Mapping[str, object] | None = None
    missing_level: bool = False
    fold_column: str | None = None
    screened_from: int | None = None
    include: Columns | None = None
    groups: Mapping[str, Columns] | None = None
    split_factors: bool = False
    folds: int | None = None
    gamma: float | None = None
    tau: float | None = None
    false_selections: float | None = None
    half_samples: int | None = None
    options: Mapping[str, Any] | None = None
    seed: int | None = None
    threads: int | None = None
    progress: Progress = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__ == "bestsub._estimators":
            own = "".join(vars(base).get("_PARAMETERS", "").rstrip() for base in cls.__mro__)
            cls.__doc__ = f"{cls.__doc__}\n\n    Parameters\n    ----------{own}{SHARED_DOCUMENTATION}"

    def _method(self) -> Settings:
        """The method's part of the procedure."""
        raise NotImplementedError

    def _outcome(self, y: Any, taken: Sequence[str]) -> tuple[list[Block], Settings]:
        """The family's columns, and its part of the roles."""
        raise NotImplementedError

    def _stand_in(self, features: Block) -> Any:
        """A `y` that gives the family its settings, where a formula finds the response in `X`."""
        return np.arange(2)

    def _terms(self, candidates: list[str], outcome: Settings) -> Settings:
        """The roles that say what the candidates are, and which subsets of them are admissible."""
        roles: Settings = {name: getattr(self, name) for name in ("missing_level", "fold_column", "screened_from")}
        roles["references"] = {name: label_of(level) for name, level in (self.reference or {}).items()}
        roles["constraints"] = given({name: getattr(self, name) for name in CONSTRAINTS})
        if self.formula is None:
            # Naming the predictors keeps one that looks like an identifier from being set aside.
            return roles | {"predictors": [name for name in candidates if name != self.fold_column]}
        left = ""
        if self.formula.lstrip().startswith("~") and outcome:
            columns = [outcome[role] for role in ("start", "response", "event") if role in outcome]
            left = ", ".join("`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`" for name in columns)
            left = f"Surv({left}) " if "event" in outcome else f"{left} "
        return roles | {"formula": left + self.formula, "response": None, "event": None}

    def _problem(self, features: Block, y: Any, weights: PerRow, **rows: PerRow) -> tuple[list[Block], str, str]:
        """The columns, their roles and the procedure, as the native module takes them."""
        names = features.names
        is_in_x = y is None and self.formula is not None
        outcome, roles = self._outcome(self._stand_in(features) if is_in_x else y, names)
        blocks = [features] if is_in_x else [features, *outcome]
        for role, values in given({"weights": weights, **rows}).items():
            if role in roles:
                raise ValueError(f"{role} is given twice, since y holds it too")
            own = _role(role, values, blocks)
            if role != "strata" and len(own) != 1:
                raise ValueError(f"{role} needs one column, not {len(own)}")
            roles[role] = own if role == "strata" else own[0]
        others = {*roles.get("strata", ()), *(roles.get(role) for role in ("weights", *ROW_ROLES) if role != "strata")}
        groups = [{"name": name, "columns": _names_of(of, names)} for name, of in (self.groups or {}).items()]
        include = None if self.include is None else _names_of(self.include, names)
        roles |= self._terms([name for name in names if name not in others], {} if is_in_x else roles)
        roles |= {"include": include, "groups": groups, "split_factors": self.split_factors}
        procedure = self._method()
        constants = ("folds", "gamma", "tau", "false_selections", "half_samples", "firth")
        options = given({name: getattr(self, name, None) for name in constants}) | dict(self.options or {})
        procedure |= {"select": self.select, "options": options, "seed": self.seed}
        return blocks, as_json(roles), as_json(procedure)

    def fit(
        self,
        X: Table,
        y: Any = None,
        weights: PerRow = None,
        *,
        offset: PerRow = None,
        strata: PerRow = None,
        start: PerRow = None,
        cluster: PerRow = None,
        counts: PerRow = None,
    ) -> "Self":
        """Runs the method and its rule. Without a formula, missing values are refused.

        `weights` are those of R's `lm`, `glm` and `coxph`: criteria still count each row once. Under `counts`, as
        under scikit-learn's `sample_weight`, a 2 is two rows. `offset` is added to the linear predictor. A `cluster`
        stays together in folds, and makes standard errors robust. `strata` and `start` are for Cox models.

        Each is a value for each row, or the name of a column of X, which is then no candidate.
        """
        if re.match(r"\s*Surv\s*\(", self.formula or "") and not hasattr(self, "predict_survival"):
            raise ValueError(
                "Surv() is the response of a Cox model: use BestSubsetCox, StepwiseCox or ElasticNetPathCox"
            )
        X = in_pandas(X)
        features, target = predictors(X, least_rows=2), y if self.formula is None else "no_validation"
        validate_data(self, X if isinstance(X, pd.DataFrame) else features.values, target, skip_check_array=True)
        rows = {"offset": offset, "strata": strata, "start": start, "cluster": cluster, "counts": counts}
        problem = self._problem(features, y, weights, **rows)
        cautions: list[str] = []

        def caution(message: str) -> None:
            cautions.append(message)
            warnings.warn(message, SelectionWarning, stacklevel=3)

        with running(self.threads, self.progress) as runner:
            outcome = _native.fit(*problem, runner, caution)
        overview = json.loads(outcome.overview())
        self._keep(Fit(outcome), features.names, overview)
        _warn(overview, cautions)
        return self

    def _keep(self, result: Fit, names: list[str], overview: Settings) -> None:
        columns = [overview["dummies"].get(name) or [name] for name in names]
        coefficients, flat = overview["coefficients"], overview["columns"] or [name for own in columns for name in own]
        self.result_, self._names, self._roles = result, names, overview["roles"]
        self.coef_names_ = np.array(flat, dtype=object)
        self.coef_: Floats = np.array([coefficients.get(column, 0.0) for column in flat])
        self.intercept_: Any = overview["intercept"] or 0.0
        read = set(overview["read"])
        self.support_ = np.array([name in read for name in names])
        self.selected_terms_: list[str] = overview["terms"]
        self.k_ = len(self.selected_terms_)

    def _fitted(self) -> Fit:
        check_is_fitted(self)
        return self.result_

    @property
    def path_(self) -> pd.DataFrame:
        """A row for each model of the path."""
        return self._fitted().path

    @property
    def coef_path_(self) -> pd.DataFrame:
        """The coefficients of each model of the path."""
        outcome = self._fitted()._outcome
        return pd.DataFrame(outcome.coefficient_path(self.coef_names_.tolist()), columns=self.coef_names_)

    @property
    def certificates_(self) -> pd.DataFrame:
        """What best subset proved for each size."""
        return self._fitted().certificates

    @property
    def certificate_(self) -> dict[str, Any] | None:
        """What best subset proved of the chosen model."""
        certificate: dict[str, Any] | None = self._fitted().selected["certificate"]
        return certificate

    def _predict(self, X: Table, k: int | None, penalty: float | None, offset: PerRow, *, link: bool) -> Floats:
        return self._forecast(X, k, penalty, {"link": link}, offset=offset)["prediction"]

    def predict_interval(
        self,
        X: Table,
        kind: str = "confidence",
        *,
        level: float | None = None,
        offset: PerRow = None,
        weights: PerRow = None,
    ) -> pd.DataFrame:
        """The chosen model's `prediction`, with the `lower` and `upper` end of an interval that ignores selection.

        It is for the expected response, the probability of the event or the risk score. In a linear model `kind` may
        also be `prediction`, for a new response. The `level` is 0.95 by default.
        """
        columns = self._forecast(X, None, None, {"interval": kind, "level": level}, offset=offset, weights=weights)
        return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None)

    def _forecast(
        self, X: Table, k: int | None, penalty: float | None, asked: Settings, *, averaged: bool = False, **rows: PerRow
    ) -> dict[str, Floats]:
        X = in_pandas(X)
        outcome, features = self._fitted()._outcome, predictors(X)
        if self.formula is None or not isinstance(X, pd.DataFrame):
            shaped = X if isinstance(X, pd.DataFrame) else features.values
            validate_data(self, shaped, reset=False, skip_check_array=True)
            features = features._replace(names=self._names)
        # scikit-learn expects a refusal even where the model does not read the faulty column.
        takes_missing = self.formula is not None or self.missing_level
        if not takes_missing and not np.isfinite(features.values).all():
            row, column = np.argwhere(~np.isfinite(features.values))[0]
            raise ValueError(f"row {row + 1}, column {self._names[column]!r}: NaN or infinity")
        blocks = [features]
        for role, values in rows.items():
            wanted = self._roles[role]
            is_in_x = all(name in self._names for name in wanted) or f"{role}(" in (self.formula or "")
            if values is None and (is_in_x or role == "weights"):
                continue
            if values is None or is_in_x:
                raise ValueError(f"give {role} for the new rows exactly if fit was given its values")
            own = _role(role, values, blocks)
            if len(own) != len(wanted) or own != blocks[-1].names:
                raise ValueError(f"{role} needs the values of {len(wanted)} columns, as in fit")
            blocks[-1] = blocks[-1]._replace(names=wanted)
        if k is None and penalty is None and not averaged and self.formula is None:
            # The first column always goes along, so that the empty model knows the number of rows.
            roles = [name for names in self._roles.values() for name in names]
            needed = self.support_ | np.isin(self._names, roles) if roles else self.support_
            blocks[0] = blocks[0].only([0, *(np.flatnonzero(needed[1:]) + 1).tolist()])
        with running(self.threads, progress=False) as runner:
            return dict(outcome.predict(blocks, (k, penalty, averaged), as_json(asked), runner))

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _warn(overview: Settings, already: Sequence[str]) -> None:
    for message in overview["warnings"]:
        if message not in already:
            warnings.warn(message, SelectionWarning, stacklevel=3)
    for message in overview["notes"]:
        warnings.warn(message, SelectionWarning, stacklevel=3)
    choice, sizes = overview["unproved_choice"], overview["unproved_sizes"]
    if choice or sizes:
        parts = ([f"the chosen model ({choice})"] if choice else []) + ([f"k = {sizes}"] if sizes else [])
        message = f"Best known, but not proved optimal: {' and '.join(parts)}. Print result_ for the reasons."
        warnings.warn(message, UnprovedWarning, stacklevel=3)
