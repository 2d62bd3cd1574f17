"""The commands `compare`, `simulate`, `stability` and `validate` as functions. None takes the command's default."""

import json
import os
import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from bestsub import _estimators, _native
from bestsub._calls import CONSTRAINTS, Progress, as_json, given, running
from bestsub._data import Block, Table, in_pandas, predictors
from bestsub._own import Methods, named
from bestsub._results import Comparison, SelectionWarning, Simulated, Stability, UnprovedWarning, Validation
from bestsub._selector import ROW_ROLES, PerRow, Selector, Sizes

_FAMILY_SUFFIXES = {"linear": "", "logistic": "Classifier", "poisson": "Poisson", "cox": "Cox"}
_METHODS: dict[str, tuple[str, dict[str, object]]] = {
    "bss": ("BestSubset", {}),
    "forward": ("Stepwise", {"direction": "forward"}),
    "backward": ("Stepwise", {"direction": "backward"}),
    "lasso": ("ElasticNetPath", {"l1_ratio": 1.0}),
    "enet": ("ElasticNetPath", {}),
    "bss-ridge": ("BestSubset", {"ridge": "tuned"}),
    "stepwise": ("Stepwise", {"direction": "both"}),
    "abe": ("Stepwise", {"direction": "backward", "change_in_estimate": 0.05}),
    **{name: ("ElasticNetPath", {"method": name}) for name in ("relaxed", "adaptive", "mcp", "scad", "ridge")},
}


def _blocks(matrix: Table | None) -> list[Block]:
    return [] if matrix is None else [predictors(matrix)]


def _listed(names: str | Sequence[str] | None) -> Sequence[str] | None:
    return names.split(",") if isinstance(names, str) else names


def _warn_unless_proved(shares: Sequence[float | None], of: str) -> None:
    least = min((share for share in shares if share is not None), default=1.0)
    if least < 1:
        message = (
            f"Best subset was not proved optimal in all {of}: see share_certified, which is as low as {least:.3g}."
        )
        warnings.warn(message, UnprovedWarning, stacklevel=3)


def _response(
    family: str | None, coefficients: object, prevalence: float | None, censoring: float | None, fit_intercept: bool
) -> dict[str, object]:
    shares = {"prevalence": prevalence, "censoring": censoring}
    return given({"family": family, "coefficients": coefficients, **shares, "no_intercept": not fit_intercept})


def compare(
    matrix: Table | None = None,
    *,
    design: str | None = None,
    n: int | None = None,
    p: int | None = None,
    rho: float | None = None,
    true: int | None = None,
    position: str | None = None,
    snr: float | None = None,
    family: str | None = None,
    coefficients: str | Sequence[float] | None = None,
    prevalence: float | None = None,
    censoring: float | None = None,
    fit_intercept: bool = True,
    replicates: int | None = None,
    methods: Methods = None,
    rules: str | Sequence[str] | None = None,
    k: Sizes = None,
    rule_k: Sizes = None,
    lambdas: int | None = None,
    time_limit: float | None = None,
    time_limit_per_k: float | None = None,
    work_limit: float | None = None,
    timing: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Comparison:
    """Runs several methods on the same simulated replicates, and scores them against the truth.

    With no arguments it compares best subset, forward selection, the Lasso and two elastic nets on the bundled
    expression data. The data are described as in `simulate`. `methods` are the command's, such as `bss`, `relaxed`
    or `enet:0.1`, and your own: functions of `(X, y)`, scikit-learn estimators, or pairs of a name and either. `rules`
    are those of the estimators' `select`, `validation`, and `best`, which peeks at the truth. `timing` adds each
    method's CPU time.
    `options` are any others of the methods and rules, such as `folds`, `gamma`, `tau` or `ridge`.
    """
    drawn = given({"design": design, "n": n, "p": p, "rho": rho, "true": true, "position": position, "snr": snr})
    drawn |= _response(family, coefficients, prevalence, censoring, fit_intercept)
    names, functions = named(methods)
    limits = {"time_limit": time_limit, "time_limit_per_k": time_limit_per_k, "work_limit": work_limit}
    constraints = {name: options.pop(name) for name in CONSTRAINTS if name in options}
    contest = {
        "constraints": given(constraints),
        "methods": names,
        "rules": _listed(rules),
        "k": k,
        "lambdas": lambdas,
        "options": options,
    }
    settings = as_json(
        {
            "design": drawn,
            "replicates": replicates,
            "seed": seed,
            "rule_k": rule_k,
            "timing": timing,
            **contest,
            **limits,
        }
    )
    with running(threads, progress) as runner:
        result = Comparison(_native.compare(_blocks(matrix), settings, functions, runner))
    _warn_unless_proved([row["share_certified"] for row in result.to_dict()["summary"]], "replicates")
    return result


def simulate(
    matrix: Table | None = None,
    *,
    design: str | None = None,
    n: int | None = None,
    p: int | None = None,
    rho: float | None = None,
    true: int | None = None,
    position: str | None = None,
    snr: float | None = None,
    family: str | None = None,
    coefficients: str | Sequence[float] | None = None,
    prevalence: float | None = None,
    censoring: float | None = None,
    fit_intercept: bool = True,
    replicate: int = 1,
    seed: int | None = None,
) -> Simulated:
    """Draws one of the data sets that `compare` would use, counted from 1.

    The predictors come from `matrix` (samples by genes), or from a `design`: `independent`, `toeplitz`, `block`,
    or the bundled `pbmc` and `all`. `true` of the `p` predictors are true, at the given `position` (`consecutive`,
    `spaced`, `spread`, `correlated` or `random`), with `coefficients` that are `equal`, `decaying`, `weak`,
    `alternating` or listed. `snr` is the signal's variance over the noise's. A logistic `family` has a `prevalence`,
    and a Cox one a share of `censoring`.
    """
    if replicate < 1:
        raise ValueError(f"replicates are counted from 1, not {replicate}")
    drawn = given({"design": design, "n": n, "p": p, "rho": rho, "true": true, "position": position, "snr": snr})
    drawn |= _response(family, coefficients, prevalence, censoring, fit_intercept)
    seed = _native.DEFAULT_SEED if seed is None else seed
    x, y, text = _native.simulate(_blocks(matrix), as_json(drawn), replicate - 1, seed, (0, None, None))
    about = json.loads(text)
    X = pd.DataFrame(x, columns=about["names"], copy=False)
    response, true_values = pd.DataFrame(dict(y)).squeeze("columns"), pd.Series(about["coefficients"], index=X.columns)
    return Simulated(X, response, about["true_terms"], about["design"], about["words"], true_values)


def _estimator(method: str | Selector, family: str | None, settings: dict[str, Any]) -> Selector:
    if isinstance(method, Selector):
        if family is not None:
            raise ValueError("an estimator has its own family: give one or the other")
        estimator: Selector = clone(method)
    elif method not in _METHODS or (family or "linear") not in _FAMILY_SUFFIXES:
        known = f"{', '.join(_METHODS)} or an estimator, and a family of {', '.join(_FAMILY_SUFFIXES)}"
        raise ValueError(f"method {method!r} with family {family!r} is unknown: use {known}")
    else:
        name, fixed = _METHODS[method]
        estimator = getattr(_estimators, name + _FAMILY_SUFFIXES[family or "linear"])(**fixed)
    estimator.set_params(**settings)
    return estimator


def _apart(X: Table, y: Any) -> tuple[Table, Any]:
    """The predictors and the response, where `y` may name up to three columns of the frame `X`."""
    X = in_pandas(X)
    names = [y] if isinstance(y, str) else y
    if isinstance(X, pd.DataFrame) and isinstance(names, list | tuple) and len(names) <= 3 < len(X):
        return X.drop(columns=list(names)), X[names[0]] if len(names) == 1 else X[list(names)]
    return X, y


def _warn_of_dropped(description: dict[str, Any], rows: str) -> None:
    if dropped := description["rows_dropped"] - description["rows_without_weight"]:
        columns = ", ".join(missing["column"] for missing in description["missing"])
        warnings.warn(f"Dropped {dropped} {rows} for missing values in {columns}.", SelectionWarning, stacklevel=3)


def stability(
    X: Table,
    y: Any = None,
    method: str | Selector = "backward",
    *,
    family: str | None = None,
    weights: ArrayLike | None = None,
    resamples: int | None = None,
    scheme: str | None = None,
    fraction: float | None = None,
    stratified: bool = False,
    bootstrap_rows: str | os.PathLike[str] | None = None,
    subsample_rows: str | os.PathLike[str] | None = None,
    uncentred_shrinkage: bool = False,
    **settings: Any,
) -> Stability:
    """Repeats a selection procedure, its tuning included, on resamples of the rows.

    `method` is any of this package's estimators, or the name of a method, such as `bss` or `mcp`, with a `family`
    of `linear`, `logistic`, `poisson` or `cox`. `settings` are that estimator's parameters, such as `select` and
    `seed`, or the `offset`, `strata`, `start`, `cluster` and `counts` of its `fit`.
    `y` may name a column of the frame `X`, or for Cox several. Incomplete rows are dropped, with a warning.

    By default 1,000 half-samples give the frequencies and 1,000 bootstrap samples the bias and variance; `scheme`
    may instead be `bootstrap` or `subsample`. The two `_rows` files replay given resamples.
    """
    X, y = _apart(X, y)
    rows: dict[str, PerRow] = {role: settings.pop(role, None) for role in ROW_ROLES}
    estimator = _estimator(method, family, settings)
    blocks, roles, procedure = estimator._problem(predictors(X), y, weights, **rows)
    draws = {"resamples": resamples, "scheme": scheme, "fraction": fraction, "stratified": stratified}
    replays = {"bootstrap_rows": bootstrap_rows, "subsample_rows": subsample_rows}
    resampling = as_json({**draws, **replays, "uncentred_shrinkage": uncentred_shrinkage})
    with running(estimator.threads, estimator.progress) as runner:
        result = Stability(_native.stability(blocks, roles, procedure, resampling, runner))
    document = result.to_dict()
    _warn_of_dropped(document, "rows")
    accounts = [document["frequency_resamples"], document["bias_resamples"]]
    _warn_unless_proved([account["share_certified"] for account in accounts if account], "resamples")
    return result


def _test_blocks(test: Table | tuple[Any, ...], y: Any, estimator: Selector, like: list[Block]) -> list[Block]:
    """The test data, with the response and the weights under the names that they have in training."""
    X, outcome, *weights = test if isinstance(test, tuple) else (test, y)
    X, outcome = _apart(X, outcome)
    if outcome is y and y is not None and not isinstance(test, tuple):
        raise ValueError("test must be a pair (X, y), unless y or a formula names columns of a frame")
    features = predictors(X)
    if not isinstance(X, pd.DataFrame):
        if len(features.names) != len(like[0].names):
            raise ValueError(f"the test data have {len(features.names)} columns, but X has {len(like[0].names)}")
        features = features._replace(names=like[0].names)
    _, *others = estimator._problem(features, outcome, weights[0] if weights else None)[0]
    if len(others) != len(like) - 1:
        raise ValueError("give weights for both the data and the test data, as test=(X, y, weights), or for neither")
    return [features, *(block._replace(names=own.names) for block, own in zip(others, like[1:], strict=True))]


def validate(
    X: Table,
    y: Any = None,
    methods: Methods = None,
    *,
    rules: str | Sequence[str] | None = None,
    family: str | None = None,
    weights: ArrayLike | None = None,
    test: Table | tuple[Any, ...] | None = None,
    scheme: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    resamples: int | None = None,
    bootstrap_rows: str | os.PathLike[str] | None = None,
    inner_folds: int | None = None,
    measure: str | None = None,
    horizon: float | None = None,
    by_size: bool = False,
    seed: int | None = None,
    **settings: Any,
) -> Validation:
    """Scores several methods on rows that they have not seen, with selection and tuning repeated for each training set.

    `methods` and `rules` are named as in `compare`; by default best subset, forward selection and the Lasso have their
    usual rules. `y` may name a column of the frame `X`, or for Cox several. Incomplete rows are dropped with a warning.

    The default is 10 `repeats` of cross-validation with 10 `folds`. `scheme="bootstrap"` corrects the apparent scores
    for optimism. `test=(X, y)` scores on other data; where `y` or a `formula` names columns, their frame alone will do.
    `by_size` adds each method's score at each number of terms. `settings` describe the data as for an estimator
    (`formula`, `include`, `ties`), or are options of the methods and rules (`k`, `work_limit`, `gamma`), or are
    `threads` and `progress`.
    """
    rows: dict[str, PerRow] = {role: settings.pop(role, None) for role in ROW_ROLES}
    estimator = _estimator("forward", family, {})
    of_procedure = {*estimator._method(), "select", "gamma", "tau", "false_selections", "half_samples", "wald", "firth"}
    own = {name: settings.pop(name) for name in estimator.get_params().keys() - of_procedure if name in settings}
    estimator.set_params(**own)
    features, outcome = _apart(X, y)
    blocks, roles, _ = estimator._problem(predictors(features), outcome, weights, **rows)
    if test is not None and any(values is not None and not isinstance(values, str) for values in rows.values()):
        raise ValueError(f"with test data, give each of {', '.join(ROW_ROLES)} as the name of a column of both frames")
    tested = [] if test is None else _test_blocks(test, y, estimator, blocks)
    names, functions = named(methods)
    contest = {"methods": names, "rules": _listed(rules), "measure": measure, "horizon": horizon}
    draws = {"scheme": scheme, "folds": folds, "repeats": repeats, "resamples": resamples, "seed": seed}
    options = given(settings) | dict(estimator.options or {})
    others = {"bootstrap_rows": bootstrap_rows, "inner_folds": inner_folds, "by_size": by_size, "options": options}
    with running(estimator.threads, estimator.progress) as runner:
        result = Validation(
            _native.validate(blocks, tested, roles, as_json({**contest, **draws, **others}), functions, runner)
        )
    document = result.to_dict()
    _warn_of_dropped(document, "rows")
    if document["test"]:
        _warn_of_dropped(document["test"], "test rows")
    for note in document["notes"]:
        warnings.warn(note, SelectionWarning, stacklevel=2)
    _warn_unless_proved([each["share_certified"] for each in document["methods"]], "training sets")
    return result
