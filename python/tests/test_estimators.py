"""The estimators against brute force, scikit-learn and the command, and inside scikit-learn's tools."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bestsub
from bestsub import BestSubset, BestSubsetClassifier, BestSubsetCox, ElasticNetPath, Stepwise, StepwiseCox

NAMES = [m + f for m in ("BestSubset", "Stepwise", "ElasticNetPath") for f in ("", "Classifier", "Poisson", "Cox")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_check_estimator(name):
    check_estimator(getattr(bestsub, name)())


@pytest.mark.filterwarnings("ignore:The rule chose the largest")
def test_the_path_is_the_best_of_all_subsets(diabetes):
    X, y = diabetes
    model = BestSubset(range(1, 5)).fit(X, y)

    def rss(columns):
        return np.linalg.lstsq(np.c_[np.ones(len(y)), X[list(columns)]], y, rcond=None)[1][0]

    for row in model.path_.itertuples():
        best = min(itertools.combinations(X, row.k), key=rss)
        assert (row.terms, row.rss, row.status) == (list(best), pytest.approx(rss(best), rel=1e-10), "optimal")
    assert model.certificates_["lower_bound"].tolist() == pytest.approx(model.path_["rss"].tolist(), rel=1e-8)
    assert (model.coef_path_ != 0).sum(axis=1).tolist() == [1, 2, 3, 4]
    assert model.certificate_["status"] == "optimal"


def test_predictions_are_those_of_a_refit_on_the_selected_features(diabetes):
    X, y = diabetes
    model = BestSubset().fit(X, y)
    refit = LinearRegression().fit(model.transform(X), y)
    assert list(model.get_feature_names_out()) == model.selected_terms_ == list(X.columns[model.get_support()])
    assert model.coef_[model.support_] == pytest.approx(refit.coef_)
    assert model.predict(X) == pytest.approx(refit.predict(model.transform(X)))
    assert model.predict(X, k=1) == pytest.approx(LinearRegression().fit(X[["bmi"]], y).predict(X[["bmi"]]))


def test_the_classifier_agrees_with_logistic_regression(birthwt):
    X, y = birthwt[0].drop(columns="race"), birthwt[1].map({0: "normal", 1: "low"})
    model = BestSubsetClassifier(3).fit(X, y)
    refit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(model.transform(X), y)
    assert model.predict_proba(X) == pytest.approx(refit.predict_proba(model.transform(X)), rel=1e-7)
    assert (model.predict(X) == refit.predict(model.transform(X))).all()


def test_the_elastic_net_agrees_with_scikit_learn_on_standardised_data(diabetes):
    X, y = (StandardScaler().fit_transform(part.to_numpy().reshape(len(part), -1)) for part in diabetes)
    ours = ElasticNetPath(l1_ratio=0.3, penalties=0.05).fit(X, y.ravel())
    assert ours.coef_ == pytest.approx(ElasticNet(0.05, l1_ratio=0.3, tol=1e-13).fit(X, y).coef_, abs=1e-9)
    assert (ours.penalty_, list(ours.penalties_)) == (0.05, [0.05])


@pytest.mark.filterwarnings("ignore:The rule chose the")
@pytest.mark.parametrize("name", NAMES)
def test_every_estimator_chooses_as_the_command_does(name, request, command):
    data, flags = {
        "r": ("birthwt", "-y low --exclude bwt --family logistic"),
        "n": ("insurance", "-y Claims --family poisson"),
        "x": ("veteran", "-y time --event status --family cox"),
    }.get(name[-1], ("diabetes", "-y y"))
    method = {"B": "bss --select bic", "S": "forward --select aic", "E": "enet --select cv"}[name[0]]
    expected = command(f"fit data/{data}.csv {flags} --method {method}")["selected"]
    model = getattr(bestsub, name)().fit(*request.getfixturevalue(data))
    coefficients = dict(zip(model.coef_names_, model.coef_.ravel(), strict=True))
    assert model.selected_terms_ == expected["terms"]
    assert {name: value for name, value in coefficients.items() if value} == pytest.approx(expected["coefficients"])


def test_every_layout_gives_the_same_fit(diabetes):
    X, y = (part.to_numpy(dtype=np.float32).astype(float) for part in diabetes)
    packed = np.zeros(X.shape, dtype=[("flag", "i1"), ("value", "f8")])
    packed["value"] = X
    layouts = [
        np.ascontiguousarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X[::-1].copy()[::-1],
        X.astype(">f8"),
        X.astype(np.float32),
        packed["value"],
        X.tolist(),
        pd.DataFrame(X).astype("Float64"),
    ]
    expected = Stepwise(4).fit(np.asfortranarray(X), y)
    for layout in layouts:
        assert (Stepwise(4).fit(layout, y).predict(layout) == expected.predict(X)).all()


def test_a_factor_is_one_feature_whatever_the_order_of_its_categories(veteran):
    X, y = veteran
    model = StepwiseCox(2).fit(X, y)
    assert list(model.get_feature_names_out()) == ["celltype", "karno"]
    assert list(model.coef_names_[1:4]) == ["celltypelarge", "celltypesmallcell", "celltypesquamous"]
    recoded = X.assign(celltype=pd.Categorical(X["celltype"], ["squamous", "unused", "large", "adeno", "smallcell"]))
    assert (model.predict(recoded[5:9]) == model.predict(X)[5:9]).all()
    assert model.set_output(transform="pandas").transform(recoded)["celltype"].dtype == "category"
    with pytest.raises(ValueError, match="'other'"):
        model.predict(X.assign(celltype="other"))


def test_numeric_categories_are_levels(birthwt):
    X, y = birthwt
    model = Stepwise(1, include="ftv").fit(X.astype({"ftv": "category"}), X["lwt"] + y)
    assert model.predict(X) == pytest.approx((X["lwt"] + y).groupby(X["ftv"]).transform("mean"))


def test_cox_reads_each_form_of_outcome_and_scores_by_concordance(veteran):
    X, y = veteran
    time, event = y["time"].to_numpy(float), y["status"].to_numpy(bool)
    model = BestSubsetCox(2).fit(X, y)
    risk = model.predict(X)
    first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    expected = (np.sign(risk[:, None] - risk)[first].mean() + 1) / 2
    for form in (y, y.to_numpy(), np.rec.fromarrays([event, time]), y.assign(status=y["status"] + 1)):
        assert BestSubsetCox(2).fit(X, form).score(X, form) == pytest.approx(expected)


def test_weights_forced_terms_and_groups(diabetes):
    X, y = diabetes
    weights = 1.0 + np.arange(len(y)) % 3
    model = BestSubset(3, include=[0], groups={"lipids": ["hdl", "ltg"]}, fit_intercept=False).fit(X, y, weights)
    assert model.support_[0] and model.support_[X.columns.get_loc("hdl")] == model.support_[X.columns.get_loc("ltg")]
    refit = LinearRegression(fit_intercept=False).fit(model.transform(X), y, weights)
    assert model.coef_[model.support_] == pytest.approx(refit.coef_)


def test_awkward_columns_keep_their_places(diabetes):
    X, y = diabetes
    X = pd.concat([pd.DataFrame({"flat": 1.0, "id": y.rank(method="first")}), X.rename(columns={"bmi": "y"})], axis=1)
    model = BestSubset(2, include="y").fit(X, y)
    assert list(X.columns[model.support_]) == ["id", "y"] == list(model.coef_names_[model.coef_ != 0])


def test_the_empty_model_predicts_the_mean(diabetes):
    X, y = diabetes
    assert BestSubset(0).fit(X, y).predict(X[:3]) == pytest.approx([y.mean()] * 3)


def test_pipelines_searches_clones_and_pickles(diabetes, veteran):
    X, y = diabetes
    pipeline = make_pipeline(StandardScaler(), BestSubset(), LinearRegression())
    search = GridSearchCV(pipeline, {"bestsubset__k": np.array([1, 5])}, cv=3).fit(X, y)
    assert search.best_params_ == {"bestsubset__k": 5}
    assert GridSearchCV(StepwiseCox(), {"k": [0, 2]}, cv=3).fit(*veteran).best_params_ == {"k": 2}
    model = BestSubset(nbest=2).fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.result_.to_json() == model.result_.to_json()
    assert (copy.predict(X) == clone(model).fit(X, y).predict(X)).all()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (BestSubset(11), "^k=11 is impossible: the data have 10 terms"),
        (ElasticNetPath(n_penalties=1), "^n_penalties= must be"),
        (BestSubset(select="gic"), "no rule is called 'gic'"),
        (BestSubset(include="bmj"), "^include=: .* did you mean 'bmi'"),
        (BestSubset(include=[10]), "neither the name nor the position"),
        (BestSubset(threads=0), "threads must be"),
        (BestSubset(threads=60000), "threads=60000 is too many: the limit is 1024"),
        (Stepwise(direction="lasso"), "direction must be"),
        (ElasticNetPath(l1_ratio=2), "above 0 and at most 1"),
    ],
)
def test_bad_settings_are_value_errors(diabetes, model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(*diabetes)


def test_bad_data_are_named(diabetes):
    X, y = diabetes
    with pytest.raises(bestsub.DegenerateDataError, match="constant"):
        BestSubset().fit(X, 0 * y)
    with pytest.raises(ValueError, match="row 3, column 'bmi': NaN"):
        BestSubset().fit(X.assign(bmi=X["bmi"].mask(X.index == 2)), y)
    with pytest.raises(ValueError, match="y has 5 rows, but X has 442"):
        BestSubset().fit(X, y[:5])
    with pytest.raises(ValueError, match="distinct names"):
        BestSubset().fit(X.rename(columns={"age": "bmi"}), y)


def test_an_unproved_or_separated_fit_warns(birthwt):
    wide = bestsub.simulate(design="independent", n=60, p=300)
    with pytest.warns(bestsub.UnprovedWarning, match="k = 12"):
        assert BestSubset(12, work_limit=0.01).fit(wide.X, wide.y).certificate_["gap"] > 0
    X, y = birthwt
    with pytest.warns(bestsub.SelectionWarning, match="separated"):
        bestsub.StepwiseClassifier(1).fit(X.assign(leak=y), y)


def test_wide_noise_is_left_alone_by_default_and_a_lenient_rule_warns_before_the_work() -> None:
    random = np.random.default_rng(1)
    X, y = random.normal(size=(100, 1000)), random.normal(size=100)
    assert bestsub.Stepwise().fit(X, y).k_ == 0
    with pytest.warns(bestsub.SelectionWarning) as caught:
        assert bestsub.Stepwise(select="bic", options={"max_terms": 4}).fit(X, y).k_ == 4
    assert ["too many terms" in str(warning.message) for warning in caught] == [True, False]
    with pytest.raises(ValueError, match="no option is called 'most'"):
        bestsub.Stepwise(options={"most": 4}).fit(X, y)
