"""Data that the tests share, and the command that they compare with."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release" / "bestsub"


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(ROOT / "data" / f"{name}.csv")


@pytest.fixture
def diabetes() -> tuple[pd.DataFrame, pd.Series]:
    data = _read("diabetes")
    return data.drop(columns="y"), data["y"]


@pytest.fixture
def birthwt() -> tuple[pd.DataFrame, pd.Series]:
    data = _read("birthwt")
    return data.drop(columns=["low", "bwt"]), data["low"]


@pytest.fixture
def veteran() -> tuple[pd.DataFrame, pd.DataFrame]:
    data = _read("veteran")
    return data.drop(columns=["time", "status"]), data[["time", "status"]]


@pytest.fixture
def insurance() -> tuple[pd.DataFrame, pd.Series]:
    data = _read("insurance")
    return data.drop(columns="Claims"), data["Claims"]


@pytest.fixture
def command() -> Callable[[str], Any]:
    """The JSON result of the Rust command with these arguments."""

    def run(arguments: str) -> Any:
        argv = [str(COMMAND), *arguments.split(), "--format", "json"]
        return json.loads(subprocess.run(argv, cwd=ROOT, check=True, capture_output=True).stdout)

    return run
