import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import glassformer
from glassformer.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def frame(self):
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def attempt(capsys, tmp_path, monkeypatch):
    """Run a command in a folder of its own. Text is split at spaces, and a list is not."""
    monkeypatch.chdir(tmp_path)

    def attempt(command, extra=()):
        status = main([*command.split(), *map(str, extra)])
        return Result(status, *capsys.readouterr())

    return attempt


@pytest.fixture
def run(attempt):
    def run(command, extra=()):
        result = attempt(command, extra)
        assert result.status == 0, result.err
        return result

    return run


@pytest.fixture
def refuse(attempt):
    """The one error message of a command that must fail."""

    def refuse(command, extra=()):
        result = attempt(command, extra)
        assert result.status != 0
        (message,) = [line for line in result.err.splitlines() if line.startswith("Error: ")]
        return message

    return refuse


@pytest.fixture
def homes(tmp_path):
    """A small table, also saved as homes.csv."""
    random = np.random.default_rng(0)
    size, city = random.normal(80, 20, 120).round(1), random.choice(["Bern", "Oslo"], 120)
    price = (3 * size + 40 * (city == "Oslo") + random.normal(0, 30, 120)).round(2)
    frame = pd.DataFrame({"size": size, "price": price, "city": city})
    frame.to_csv(tmp_path / "homes.csv", index=False)
    return frame


@pytest.fixture
def fit(run):
    """Save a table as data.csv, and fit m.glass to it."""

    def fit(frame, flags="--target price", extra=()):
        frame.to_csv("data.csv", index=False)
        return run(f"fit data.csv --out m.glass --no-verbose {flags}", extra)

    return fit


@pytest.fixture
def expected(fit, homes):
    """Fit m.glass to the homes, and give its predictions for them."""
    fit(homes)
    return glassformer.load("m.glass").predict(homes)
