"""`compare`, `simulate` and `stability` against the command, and the examples."""

import html
import pickle
import runpy

import pandas as pd
import pytest
from conftest import ROOT

import bestsub


def test_compare_gives_the_commands_figures_as_frames(command):
    result = bestsub.compare(design="block", n=100, p=20, replicates=4, methods=["bss", "lasso"], rules="best,bic")
    expected = command("compare --design block --n 100 --p 20 --replicates 4 --methods bss,lasso --rules best,bic")
    for frame, rows in ((result.summary, expected["summary"]), (result.by_k, expected["by_k"])):
        assert frame[["method", "mean_f1"]].to_numpy().tolist() == [[row["method"], row["mean_f1"]] for row in rows]
    assert result.summary["share_certified"].dtype == float


def test_simulate_gives_the_commands_data(command, tmp_path):
    drawn = bestsub.simulate(design="toeplitz", n=30, p=25, true=3, position="spaced", replicate=2, seed=5)
    flags = "--design toeplitz --n 30 --p 25 --true 3 --position spaced --replicate 2 --seed 5"
    assert drawn.true_terms == command(f"simulate {flags} --out {tmp_path / 'drawn.csv'}")["true_terms"]
    pd.testing.assert_frame_equal(drawn.to_frame(), pd.read_csv(tmp_path / "drawn.csv"))


def test_a_users_matrix_keeps_its_names(diabetes):
    assert set(bestsub.simulate(diabetes[0], true=3).true_terms) < set(diabetes[0].columns)
    assert bestsub.compare(diabetes[0], true=3, replicates=2).to_dict()["design"]["n"] == 442


def test_stability_gives_the_commands_figures_however_it_is_asked(veteran, command):
    X, y = veteran
    expected = command("stability data/veteran.csv -y time --event status --family cox --resamples 40")
    for result in (
        bestsub.stability(X, y, family="cox", resamples=40),
        bestsub.stability(X.join(y), ["time", "status"], bestsub.StepwiseCox(direction="backward"), resamples=40),
    ):
        assert result.to_dict()["coefficients"] == expected["coefficients"]
        assert result.coefficients["rmsdr"].tolist() == [row["rmsdr"] for row in expected["coefficients"]]
        assert result.models["terms"].tolist() == [row["terms"] for row in expected["models"]]


def test_stability_says_when_it_drops_rows(diabetes):
    X, y = diabetes
    with pytest.warns(bestsub.SelectionWarning, match="Dropped 2 rows for missing values in age"):
        bestsub.stability(X.assign(age=X["age"].mask(X.index < 2)), y, "bss", k=3, resamples=10)


def test_results_show_their_report_and_survive_saving(diabetes, tmp_path):
    X, y = diabetes[0].rename(columns={"bmi": '"><b>bmi'}), diabetes[1]
    fit = bestsub.ElasticNetPath().fit(X, y).result_
    for result in (fit, bestsub.stability(X, y, resamples=20), bestsub.compare(X, true=2, replicates=2)):
        assert "<svg" in result.to_html() and "<b>bmi" not in result.to_html()
        assert html.unescape(result._repr_html_().split('srcdoc="')[1].split('"')[0]) == result.to_html()
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        result.save(tmp_path / "report.html")
        assert (tmp_path / "report.html").read_text(encoding="utf-8") == result.to_html()
    assert fit.scores["lambda"].tolist() == fit.path["lambda"].tolist()


def test_unknown_settings_are_refused(diabetes):
    with pytest.raises(ValueError, match="fold"):
        bestsub.compare(fold=5)
    with pytest.raises(ValueError, match="selct"):
        bestsub.stability(*diabetes, selct="bic")


def test_the_example_runs(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    runpy.run_path("examples/notebook.py", run_name="__main__")
    assert "optimal" in capsys.readouterr().out


def test_compare_names_its_own_arguments():
    with pytest.raises(ValueError, match=r"^lambdas= must"):
        bestsub.compare(lambdas=1)
    with pytest.raises(ValueError, match=r"^rule_k=101 is impossible"):
        bestsub.compare(rule_k=101)


def test_validate_gives_the_commands_figures(veteran, command):
    X, y = veteran
    flags = "validate data/veteran.csv -y time --event status --family cox --methods bss,forward --include karno"
    settings = {"methods": "bss,forward", "family": "cox", "include": "karno", "max_terms": 2}
    for more, scheme in [
        ("--folds 4 --repeats 2", {"folds": 4, "repeats": 2}),
        ("--scheme bootstrap --resamples 5", {"scheme": "bootstrap", "resamples": 5}),
        ("--test data/veteran.csv", {"test": (X[X.columns[::-1]], y.to_numpy())}),
    ]:
        result = bestsub.validate(X, y, **settings, **scheme)
        assert result.to_dict()["summary"] == command(f"{flags} --max-terms 2 {more}")["summary"]
        assert pickle.loads(pickle.dumps(result)).to_html() == result.to_html()
        assert set(result.calibration["method"]) == {"bss", "forward"}


def test_validate_takes_test_data_in_a_frame_that_holds_the_response(diabetes):
    data = diabetes[0].assign(y=diabetes[1])
    result = bestsub.validate(data[:300], "y", "bss", test=data[300:], by_size=True)
    model = bestsub.BestSubset().fit(diabetes[0][:300], diabetes[1][:300])
    r_squared = result.summary.set_index("measure")["estimate"]["r_squared"]
    assert r_squared == pytest.approx(model.score(diabetes[0][300:], diabetes[1][300:]))
    assert set(result.by_size["k"]) == set(range(11))
    with pytest.raises(ValueError, match="pair"):
        bestsub.validate(*diabetes, test=diabetes[0])
