"""Tables that are not plain arrays or frames of floats."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import bestsub
from bestsub import BestSubset, StepwiseCox


def in_polars(frame):
    return pl.DataFrame(frame.to_dict("list"))


def test_polars_frames_keep_their_names_and_factors(veteran):
    X, y = veteran
    model, expected = StepwiseCox(2).fit(in_polars(X), in_polars(y)), StepwiseCox(2).fit(X, y)
    assert model.selected_terms_ == ["celltype", "karno"]
    assert (model.predict(in_polars(X).cast({"celltype": pl.Categorical})) == expected.predict(X)).all()
    assert model.set_output(transform="polars").transform(in_polars(X)).columns == model.selected_terms_
    with pytest.raises(ValueError, match="same order"):
        model.predict(in_polars(X[X.columns[::-1]]))
    terms = bestsub.stability(in_polars(X), "karno", resamples=5).terms
    assert terms.equals(bestsub.stability(X, "karno", resamples=5).terms)


def test_decimals_are_numbers(diabetes):
    X, y = diabetes
    decimals = X.assign(bmi=[Decimal(str(value)) for value in X["bmi"]])
    expected = BestSubset(3).fit(X, y).predict(X)
    for table in (decimals, in_polars(decimals)):
        assert (BestSubset(3).fit(table, y.map(Decimal)).predict(table) == expected).all()
    with pytest.raises(ValueError, match="row 1, column 'bmi': NaN"):
        BestSubset(3).fit(decimals.assign(bmi=[None, *decimals["bmi"][1:]]), y)


def test_sparse_matrices_are_read_if_they_fit_in_memory(diabetes):
    X, y = diabetes[0].to_numpy(), diabetes[1]
    X = np.where(np.median(X, axis=0) < X, X, 0)
    expected = BestSubset(3).fit(X, y).predict(X)
    for table in (sparse.csr_matrix(X), sparse.coo_array(X), pd.DataFrame(X).astype(pd.SparseDtype(float, 0))):
        assert (BestSubset(3).fit(table, y).predict(table) == expected).all()
    with pytest.raises(ValueError, match=r"10000000 x 10000000 needs about .* the limit"):
        BestSubset(3).fit(sparse.coo_array((10**7, 10**7)), y)
