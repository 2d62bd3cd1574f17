"""abess (Zhu et al. 2022) as a method of bestsub, by the protocol of docs/tasks/own-methods.md.

pip install abess
bestsub compare --methods bss,lasso --rules best,validation --external abess='python3 examples/abess_method.py'
"""

import json
import sys
import time
from typing import Any

import abess
import numpy as np

ESTIMATORS = {
    "linear": abess.LinearRegression,
    "logistic": abess.LogisticRegression,
    "poisson": abess.PoissonRegression,
    "cox": abess.CoxPHSurvivalAnalysis,
}


def models(request: dict[str, Any]) -> list[dict[str, list[int]]]:
    """The columns that abess selects at each size."""
    x = np.array(request["x"]).T
    y = np.array(request["y"]) if request["event"] is None else np.column_stack([request["y"], request["event"]])
    fits = (ESTIMATORS[request["family"]](support_size=[k]).fit(x, y) for k in request["sizes"])
    return [{"columns": np.flatnonzero(fit.coef_).tolist()} for fit in fits]


for line in sys.stdin:
    request, started = json.loads(line), time.process_time()
    print(json.dumps({"models": models(request), "cpu_seconds": time.process_time() - started}), flush=True)
