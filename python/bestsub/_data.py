"""Arrays and frames as the blocks of named columns that the native module reads."""

from collections import Counter
from collections.abc import Collection, Sequence
from numbers import Number
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array, column_or_1d

from bestsub import _native

Floats: TypeAlias = NDArray[np.float64]
Table: TypeAlias = ArrayLike | pd.DataFrame


class Block(NamedTuple):
    """Named columns. Those in `levels` hold the codes of their labels, and NaN for a missing one."""

    names: list[str]
    values: Floats
    levels: dict[int, list[str]]

    def only(self, columns: Sequence[int]) -> "Block":
        levels = {place: self.levels[column] for place, column in enumerate(columns) if column in self.levels}
        return Block([self.names[column] for column in columns], self.values[:, columns], levels)


def in_pandas(X: Any) -> Any:
    """A frame of polars or Arrow as one of pandas, so that its columns keep their names and types."""
    names = getattr(X, "column_names", getattr(X, "columns", None))
    if names is None or isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame({name: np.asarray(X[name]) for name in names})


def predictors(X: Table, least_rows: int = 1) -> Block:
    """Categorical and text columns become factors. An array of doubles is not copied, whatever its layout."""
    X = in_pandas(X)
    if not isinstance(X, pd.DataFrame):
        values = _doubles(X, least_rows)
        return Block(_numbered(values.shape[1]), values, {})
    names = X.columns.tolist()
    if not all(isinstance(name, str) for name in names):
        names = _numbered(len(names))
    elif "" in names or not X.columns.is_unique:
        unusable = [name for name, count in Counter(names).items() if count > 1 or not name]
        raise ValueError(f"the columns of X need distinct names that are not empty, unlike {unusable}")
    if all(dtype.kind in "fiub" for dtype in X.dtypes.tolist()):
        return Block(names, _doubles(X.to_numpy(np.float64, na_value=np.nan), least_rows), {})
    columns = [_coded(name, column) for name, (_, column) in zip(names, X.infer_objects().items(), strict=True)]
    levels = {place: labels for place, (_, labels) in enumerate(columns) if labels is not None}
    return Block(names, _doubles(np.array([values for values, _ in columns]).T, least_rows), levels)


def _numbered(count: int) -> list[str]:
    return [f"x{column}" for column in range(count)]


def _doubles(X: Any, least_rows: int) -> Floats:
    if issparse(X) and X.ndim == 2:
        _native.check_dense_size(*X.shape)
        X = X.astype(np.float64, copy=False).toarray()
    # check_array costs as much as a small fit, so it sees only what needs converting or refusing.
    if not (type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size and len(X) >= least_rows):
        X = check_array(X, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=least_rows, input_name="X")
    # A field of a record array can have strides that are no multiple of a double.
    values: Floats = X if X.flags.aligned else X.copy()
    return values


def _coded(name: str, column: pd.Series) -> tuple[Floats, list[str] | None]:
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64, na_value=np.nan), None
    if column.dtype.kind != "O":
        raise TypeError(f"column {name!r} is of type {column.dtype}: make it numbers or categories, or drop it")
    codes, labels = pd.factorize(column)
    # Databases give numbers as Decimal objects.
    if column.dtype != "category" and all(isinstance(label, Number | np.bool_) for label in labels):
        return np.append(np.asarray(labels, dtype=np.float64), np.nan)[codes], None
    return np.where(codes < 0, np.nan, codes), [label_of(label) for label in labels]


def label_of(level: object) -> str:
    """2 and 2.0 are one level, since pandas turns whole numbers into floats wherever one is missing."""
    return str(int(level)) if isinstance(level, float | np.floating) and level.is_integer() else str(level)


def free_name(wanted: object, default: str, taken: Collection[str]) -> str:
    name = wanted if isinstance(wanted, str) and wanted.strip() else default
    while name in taken:
        name += "_"
    return name


def numbers(values: Any, default_name: str, taken: Collection[str]) -> Block:
    """One numeric column beside the predictors."""
    name = free_name(getattr(values, "name", None), default_name, taken)
    if isinstance(values, pd.Series) and values.dtype.kind in "fiub":
        values = values.to_numpy(np.float64, na_value=np.nan)
    if not (type(values) is np.ndarray and values.ndim == 1):
        values = column_or_1d(values, warn=True)
    return Block([name], _doubles(values[:, None], 1), {})


def labels(values: Any, default_name: str, taken: Collection[str]) -> Block:
    """Columns of labels beside the predictors: one, or those of a frame."""
    frame = pd.DataFrame(in_pandas(values))
    names: list[str] = []
    for name in frame.columns:
        names.append(free_name(name, default_name, [*taken, *names]))
    return predictors(frame.set_axis(names, axis=1).astype("category"))


def survival_parts(y: Any) -> tuple[Any, Any, Any]:
    """Any starts, the times and the events of a survival outcome. Times alone are taken to be uncensored."""
    y = in_pandas(y)
    if isinstance(y, pd.DataFrame):
        parts = [column for _, column in y.items()]
    else:
        y = np.asarray(y)
        parts = [y[field] for field in y.dtype.names] if y.dtype.names else list(np.atleast_2d(y.T))
    if len(parts) == 1:
        return None, y, np.ones(len(y))
    if len(parts) > 3:
        raise ValueError(f"y needs two columns, the time and the event, or a start before them, not {len(parts)}")
    # scikit-survival puts a Boolean event first.
    *starts, times, events = [*parts[1:], parts[0]] if parts[0].dtype.kind == "b" else parts
    return starts[0] if starts else None, times, events
