"""Long work: the GIL, Ctrl-C, progress, threads and forks."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bestsub

# Far more than could finish while a test waits.
ENDLESS = {"design": "independent", "n": 50, "p": 20, "methods": ["forward"], "replicates": 100_000_000}


def test_ctrl_c_interrupts_and_other_threads_run_meanwhile():
    # A shell's background job starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer is a Python thread, so it can fire only if the GIL is free.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        bestsub.compare(**ENDLESS)
    assert len(bestsub.compare(**{**ENDLESS, "replicates": 2}).summary) == 1


def test_progress_is_reported_and_its_exception_stops_the_work():
    def stop_once_started(unit, done, total):
        if done:
            raise LookupError(unit, total)

    with pytest.raises(LookupError, match=r"replicates.*100000000"):
        bestsub.compare(**ENDLESS, progress=stop_once_started)


@pytest.mark.filterwarnings("ignore::bestsub.UnprovedWarning")
def test_long_work_shows_a_line_and_clears_it(capsys):
    wide = bestsub.simulate(design="independent", n=120, p=100, snr=0.05)
    bestsub.BestSubset(40, time_limit=1, progress=True).fit(wide.X, wide.y)
    shown = capsys.readouterr().err
    assert "s so far" in shown and shown.endswith(" \r")


def coefficients(data, threads=None):
    return bestsub.ElasticNetPath(threads=threads).fit(*data).coef_.tolist()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_threads_and_forks_give_the_same_fit(diabetes):
    expected = coefficients(diabetes)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(coefficients, [diabetes] * 3, [1, 3, None])) == [expected] * 3
    if "fork" in multiprocessing.get_all_start_methods():
        coefficients(diabetes)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(coefficients, [diabetes]).get(60) == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_predict_keeps_to_its_threads_and_works_in_a_forked_child(diabetes):
    X, y = diabetes[0].to_numpy(), diabetes[1]
    model, many = bestsub.BestSubset(5, threads=1).fit(X, y), np.tile(X, (300, 1))
    threads = set(Path("/proc/self/task").iterdir())
    expected = model.predict(many)
    assert set(Path("/proc/self/task").iterdir()) <= threads
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply_async(model.predict, [many]).get(60) == expected).all()


def test_the_command_runs_without_importing_scikit_learn():
    script = "import sys; from bestsub._command import main; code = main(); print(code, 'sklearn' in sys.modules)"
    argv = [sys.executable, "-c", script, "fit", "../data/diabetes.csv", "-y", "y", "--k", "3"]
    output = subprocess.run(argv, cwd=Path(__file__).resolve().parents[1], capture_output=True, text=True).stdout
    assert "bmi" in output and output.endswith("0 False\n")


def test_long_work_says_so_though_nobody_watches(monkeypatch: pytest.MonkeyPatch) -> None:
    class Heard(Exception):
        pass

    class Listener:
        def isatty(self) -> bool:
            return False

        def write(self, text: str) -> None:
            raise Heard(text)

    monkeypatch.setattr("sys.stderr", Listener())
    with pytest.raises(Heard, match=r"At this pace .* a smaller replicates= shortens it"):
        bestsub.compare(replicates=1_000_000, threads=1)
