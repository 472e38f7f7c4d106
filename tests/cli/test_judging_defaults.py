"""The commands that judge a model are right without being told what the fit knew."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.cli import main
from tests.tables import quick


@pytest.fixture
def loans(run):
    """The bads are oversampled. m.glass is fitted with the weights, and plain.csv lacks them."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"debt": rng.normal(size=600).round(2), "area": ["a", "b"] * 300})
    frame["bad"] = (rng.logistic(frame["debt"] - 1 + (frame["area"] == "b")) > 0).astype(int)
    frame["w"] = np.where(frame["bad"], 1, 6)
    frame.to_csv("loans.csv", index=False)
    frame.drop(columns="w").to_csv("plain.csv", index=False)
    run("fit loans.csv --target bad --sample-weight w --method gamformer --pairs 0 --out m.glass")
    return frame


def test_the_commands_use_the_fits_weights(run, loans):
    rate = np.average(loans["bad"], weights=loans["w"])
    run("simplify m.glass loans.csv --out s.glass")
    chance = gf.load("s.glass").predict_proba(loans)[:, 1]
    assert np.average(chance, weights=loans["w"]) == pytest.approx(rate, rel=1e-3)
    shown = run("card s.glass --toward 0 --data loans.csv --out c.csv").out
    assert (
        shown == run("card s.glass --toward 0 --data loans.csv --out c.csv --sample-weight w").out
    )
    for model in ("m.glass", "s.glass", "c.csv"):
        for command in ("evaluate", "monitor"):
            run(f"{command} {model} loans.csv --out t.csv")
            assert pd.read_csv("t.csv")["actual"].iloc[-1] == pytest.approx(rate)
        assert pd.read_csv("t.csv")["psi"].max() < 1e-6
    compared = run("compare c.csv m.glass loans.csv").out
    assert compared == run("compare c.csv m.glass loans.csv --sample-weight w").out


@pytest.mark.slow
def test_a_report_uses_the_fits_weights(run, loans):
    run("report m.glass --data loans.csv --out a.html")
    run("report m.glass --data loans.csv --out b.html --sample-weight w")
    assert Path("a.html").read_text() == Path("b.html").read_text()


def test_a_file_that_lacks_the_weights(run, refuse, loans):
    said = refuse("simplify m.glass plain.csv --out s.glass")
    assert "'w', which the file lacks" in said and "--unweighted" not in said
    for command in ("evaluate", "monitor"):
        assert "--unweighted" in refuse(f"{command} m.glass plain.csv")
        run(f"{command} m.glass plain.csv --unweighted --out t.csv")
        assert pd.read_csv("t.csv")["actual"].iloc[-1] == pytest.approx(loans["bad"].mean())
    loans[["debt", "area"]].to_csv("today.csv", index=False)
    assert "count alike" in run("monitor m.glass today.csv").err


def test_fairness_takes_the_favoured_class_from_the_user_or_the_scorecard(run, refuse, loans):
    assert "--toward" in refuse("evaluate m.glass loans.csv --fairness area")
    X, y, w = loans[["debt", "area"]], loans["bad"], loans["w"]
    card = gf.load("m.glass").simplify(X, y, sample_weight=w).scorecard(0)
    card.to_csv("c.csv")
    run("evaluate c.csv loans.csv --fairness area --threshold 0.9 --out t.csv")
    for table in (pd.read_csv("t.csv", index_col="area"), card.fairness(X, y, "area", 0.9)):
        assert table["selection_ratio"].idxmin() == "b" and (table["toward"] == 0).all()


def test_a_scorecards_fairness_is_toward_its_own_class():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.normal(size=600), "area": ["a", "b"] * 300})
    y = (rng.logistic(X["debt"] - 1 + 2 * (X["area"] == "b")) > 0).astype(int)
    card = quick("gamformer", "binary", pairs=0).fit(X, y).simplify(X, y).scorecard(0)
    assert card.fairness(X, y, "area")["selection_ratio"].idxmin() == "b"


@pytest.mark.parametrize(
    ("before", "after"), [([0], [1]), ([1.5], [0.0]), ([0, 1], [0, 2]), ([False], [True])]
)
def test_values_beyond_a_constant_or_a_flag_have_a_large_psi(before, after):
    X = pd.DataFrame({"x": np.arange(200.0), "flag": np.resize(before, 200)})
    model = quick("gamformer", pairs=0, bands=False).fit(X, np.sin(X["x"] / 30))
    assert model.drift(X)["psi"].max() < 1e-9
    assert model.drift(X.assign(flag=np.resize(after, 200))).loc["flag", "psi"] > 1


@pytest.mark.parametrize(
    "command",
    [
        "monitor m.glass loans.csv --out t.csv",
        "evaluate m.glass loans.csv --out t.csv",
        "compare m.glass ./n.glass loans.csv --out t.csv",
        "effect m.glass --out t.csv",
        "fit loans.csv --target bad --method gamformer --pairs 0 --out t.csv",
    ],
)
def test_a_closed_pipe_costs_no_file(command, loans, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            if text:
                raise BrokenPipeError

    Path("n.glass").write_bytes(Path("m.glass").read_bytes())
    monkeypatch.setattr(sys, "stdout", Closed())
    monkeypatch.setattr(sys, "stderr", Closed())
    assert main(command.split()) == 141 and Path("t.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["c.pdf", "c.png", "c.svg", "c.xlsx", "c.html"])
def test_a_full_disk_gives_one_message(run, loans, name):
    resource = pytest.importorskip("resource")
    run("simplify m.glass loans.csv --sample-weight w --out s.glass")
    result = subprocess.run(
        [sys.executable, "-m", "glassformer", "card", "s.glass", "--toward", "0", "--out", name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert name in result.stderr.splitlines()[-1] and not Path(name).exists()


def test_monitor_has_no_threshold(refuse):
    assert "--threshold" in refuse("monitor m.glass new.csv --threshold 0.25")


@pytest.mark.slow
def test_a_fit_outlasts_the_reader_of_its_progress(loans):
    command = "-m glassformer fit loans.csv --target bad --method gamformer --pairs 0 --out t.glass"
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, *command.split()], **pipe) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == 141 and Path("t.glass").exists()
