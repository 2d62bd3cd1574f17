"""The Python package from end to end. Run it from the repository's root, after `pip install .`."""

import pandas as pd
from sklearn.model_selection import GridSearchCV

import bestsub

data = pd.read_csv("data/diabetes.csv")
X, y = data.drop(columns="y"), data["y"]

# The best subset of each size, and the one that BIC chooses.
model = bestsub.BestSubset(select="bic").fit(X, y)
print(model.path_[["k", "rss", "bic", "status"]])
print(model.result_.estimates[["name", "estimate", "lower", "upper"]])

# Each fit cross-validates its own penalty, so only the mixing is left to search.
search = GridSearchCV(bestsub.ElasticNetPath(select="cv-1se"), {"l1_ratio": [0.1, 0.5, 1.0]}).fit(X, y)
print(search.best_params_, search.best_estimator_.selected_terms_)

# How often would other samples have led to the same terms?
print(bestsub.stability(X, y, model, resamples=200).terms)

# Which method would find the true terms among predictors like these?
print(bestsub.compare(X, true=3, snr=1, replicates=50))
