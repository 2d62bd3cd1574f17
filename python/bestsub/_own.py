"""The user's own functions and scikit-learn estimators, as methods of `compare` and `validate`."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone

from bestsub._data import Floats

Own: TypeAlias = Callable[..., Any] | BaseEstimator
Methods: TypeAlias = str | Own | Sequence[str | Own | tuple[str, Own]] | Mapping[str, str | Own] | None
Functions: TypeAlias = list[tuple[str, Callable[[Floats, str], str]]]


def named(methods: Methods) -> tuple[list[str] | None, Functions]:
    """The name of every method, and for the user's own what the native module is to call."""
    if methods is None or isinstance(methods, str):
        return (None if methods is None else methods.split(",")), []
    if isinstance(methods, Mapping):
        pairs = list(methods.items())
    else:
        listed = [methods] if callable(methods) or hasattr(methods, "fit") else list(methods)
        pairs = [each if isinstance(each, tuple) else (_name_of(each), each) for each in listed]
    for name, method in pairs:
        if not (isinstance(method, str) or callable(method) or hasattr(method, "fit")):
            raise TypeError(f"the method {name!r} must be a name, a function or an estimator, not {method!r}")
    names = [method if isinstance(method, str) else name for name, method in pairs]
    return names, [(name, partial(_answer, method)) for name, method in pairs if not isinstance(method, str)]


def _name_of(method: object) -> str:
    """An estimator's has brackets, which set scikit-learn's Lasso apart from ours."""
    return str(getattr(method, "__name__", f"{type(method).__name__}()"))


def _answer(method: Any, x: Floats, text: str) -> str:
    training = json.loads(text)
    y = np.array(training["y"] if training["event"] is None else [training["y"], training["event"]], dtype=float).T
    weights = {} if training["weights"] is None else {"sample_weight": np.array(training["weights"])}
    result = clone(method).fit(x, y, **weights) if hasattr(method, "fit") else method(x, y, **weights)
    return json.dumps(_models(result, training["names"]), allow_nan=False)


def _models(result: Any, names: list[str]) -> list[dict[str, object]]:
    result = getattr(result, "best_estimator_", result)
    if np.size(getattr(result, "coef_", [])) == len(names):
        intercept = np.ravel(getattr(result, "intercept_", [])).tolist() or [None]
        return [{"coefficients": np.ravel(result.coef_).astype(float).tolist(), "intercept": intercept[0]}]
    if hasattr(result, "get_support"):
        return _models(result.get_support(), names)
    if isinstance(result, Mapping):
        return [{key: np.asarray(value).tolist() for key, value in result.items()}]
    if not np.iterable(result) or isinstance(result, str):
        raise TypeError(
            f"a method must give columns, coefficients or a fitted linear model, not {type(result).__name__}"
        )
    items = list(result)
    if not all(np.isscalar(item) for item in items):
        return [model for item in items for model in _models(item, names)]
    values = np.array(items)
    if values.dtype.kind == "U":
        return [{"columns": [names.index(name) for name in items]}]
    if values.dtype.kind == "b":
        if len(values) != len(names):
            raise ValueError(f"a mask of {len(values)} values does not suit {len(names)} columns")
        return [{"columns": np.flatnonzero(values).tolist()}]
    return [{"coefficients" if values.dtype.kind == "f" and items else "columns": values.tolist()}]
