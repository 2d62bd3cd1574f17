"""Results, which give pandas frames and show their report in a notebook."""

import html
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bestsub._native import Outcome


class SelectionWarning(UserWarning):
    """A reason to distrust a result: separation, a choice at the largest size offered, dropped rows and the like."""


class UnprovedWarning(SelectionWarning):
    """Best subset stopped before it had proved a subset optimal."""


class _Result:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome

    def to_json(self) -> str:
        """The document that the command writes with `--format json`."""
        return self._outcome.json()

    def to_dict(self) -> dict[str, Any]:
        """The same document as plain Python values."""
        document: dict[str, Any] = json.loads(self.to_json())
        return document

    def to_html(self) -> str:
        """The self-contained report, with its figures."""
        return self._outcome.html()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the report to a file that ends in `.html`, and otherwise the JSON."""
        is_page = Path(path).suffix.lower() in (".html", ".htm")
        Path(path).write_text(self.to_html() if is_page else self.to_json(), encoding="utf-8")

    def _frame(self, field: str) -> pd.DataFrame:
        return _frame(self.to_dict()[field])

    def __repr__(self) -> str:
        return self._outcome.text()

    def _repr_html_(self) -> str:
        # A frame of its own keeps the report's styles away from the notebook's.
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        return (
            f'<iframe sandbox title="bestsub report" style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'
        )


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Nested fields become columns, and a column without any value is one of NaN."""
    frame = pd.json_normalize(rows, sep="_")
    return frame.astype({name: float for name in frame if frame[name].isna().all()})


class Fit(_Result):
    """The models of one method on one data set. Its JSON is a saved fit, which `bestsub predict` reads."""

    @property
    def path(self) -> pd.DataFrame:
        """A row for each model: its size, terms, penalty, fit, criteria and status."""
        fields = ["k", "terms", "lambda", "intercept", "rss", "r_squared", "log_likelihood", "degeneracy"]
        rows = [
            {field: model[field] for field in fields}
            | model["criteria"]
            | {field: (model["certificate"] or {}).get(field) for field in ("status", "gap")}
            for model in self.to_dict()["models"]
        ]
        return _frame(rows)

    @property
    def certificates(self) -> pd.DataFrame:
        """What best subset proved for each size. Other methods have no rows."""
        proved = [model for model in self.to_dict()["models"] if model["certificate"]]
        rows = [{"objective": model["objective"], **model["certificate"]} for model in proved]
        return pd.DataFrame(rows, index=pd.Index([model["k"] for model in proved], name="k"))

    @property
    def selected(self) -> dict[str, Any]:
        """The chosen model, with every field of the JSON."""
        document = self.to_dict()
        model: dict[str, Any] = document.get("selected") or document["models"][0]
        return model

    @property
    def estimates(self) -> pd.DataFrame:
        """The chosen model's estimates, standard errors and intervals, all of which ignore the selection.

        For a penalised model they are those of a refit without the penalty.
        """
        return _frame(self.selected["estimates"])

    @property
    def proportional_hazards(self) -> pd.DataFrame:
        """For a Cox model, the test of each term and of all together. It is empty for others."""
        tests = self.selected.get("proportional_hazards")
        return pd.DataFrame.from_dict(
            {**tests["terms"], "(all terms)": tests["global"]} if tests else {}, orient="index"
        )

    @property
    def scores(self) -> pd.DataFrame:
        """The criterion or cross-validated deviance of each candidate, where the rule scored them."""
        return _frame(self.to_dict().get("choice", {}).get("scores", []))

    @property
    def near_best(self) -> pd.DataFrame:
        """The models within `within` of the best score, with their weights, where they were asked for."""
        models = self.to_dict().get("near_best", {}).get("models", [])
        return pd.DataFrame(models, columns=["k", "terms", "score", "delta", "weight"])

    @property
    def term_weights(self) -> pd.DataFrame:
        """Each term's summed weight over the near-best models, and the number of them that have it."""
        terms = self.to_dict().get("near_best", {}).get("terms", [])
        return pd.DataFrame(terms, columns=["name", "weight", "models"])

    def to_frame(self) -> pd.DataFrame:
        """The path."""
        return self.path


class Comparison(_Result):
    """Methods scored against the truth on the same replicates."""

    @property
    def summary(self) -> pd.DataFrame:
        """F1, precision, recall and the share proved, a row for each method and rule."""
        return self._frame("summary")

    @property
    def by_k(self) -> pd.DataFrame:
        """True positives, F1 and the share proved, a row for each method and size."""
        return self._frame("by_k")

    def to_frame(self) -> pd.DataFrame:
        """The summary."""
        return self.summary


class Stability(_Result):
    """How a selection procedure varies between resamples."""

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimates, inclusion frequency, bias, variance and shrinkage, a row for each coefficient."""
        return self._frame("coefficients")

    @property
    def terms(self) -> pd.DataFrame:
        """The inclusion frequency of each term."""
        return self._frame("terms")

    @property
    def models(self) -> pd.DataFrame:
        """The most frequent models."""
        return self._frame("models")

    @property
    def pairs(self) -> pd.DataFrame:
        """Pairs of terms, and whether they compete or travel together."""
        return self._frame("pairs")

    def to_frame(self) -> pd.DataFrame:
        """The coefficients."""
        return self.coefficients


class Validation(_Result):
    """How well several methods predict rows that they have not seen."""

    @property
    def summary(self) -> pd.DataFrame:
        """Apparent and validated figures and paired differences, a row for each method, rule and measure."""
        return self._frame("summary")

    @property
    def by_size(self) -> pd.DataFrame:
        """The same figures for each method's models of each number of terms."""
        return self._frame("by_size")

    @property
    def calibration(self) -> pd.DataFrame:
        """Observed against predicted, a row for each method, rule and group of held-out rows."""
        return _frame(
            [
                {"method": each["procedure"]["method"], "rule": each["procedure"]["select"], **point}
                for each in self.to_dict()["methods"]
                for point in each["calibration"]
            ]
        )

    def to_frame(self) -> pd.DataFrame:
        """The summary."""
        return self.summary


@dataclass(frozen=True, eq=False, repr=False)
class Simulated:
    """One simulated data set: predictors `X`, response `y`, the true terms, the design and the coefficients."""

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    true_terms: list[str]
    design: dict[str, Any]
    description: str
    coefficients: pd.Series

    def to_frame(self) -> pd.DataFrame:
        """The response and then the predictors, as `bestsub simulate` writes them."""
        return pd.concat([self.y, self.X], axis=1)

    def __repr__(self) -> str:
        return f"{self.description}. The true terms are {', '.join(self.true_terms)}."

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self))}</p>{self.to_frame().to_html(max_rows=10, max_cols=12)}"
