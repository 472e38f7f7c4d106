"""Quantiles, the negative binomial, ordered classes and intervals on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf

GRADES = ["low", "middle", "high"]


@pytest.fixture
def graded(homes):
    return homes.assign(price=pd.qcut(homes["price"], 3, GRADES))


@pytest.mark.slow
def test_a_quantile(fit, run, homes):
    assert "pinball" in fit(homes, "--target price --quantile 0.9 --pairs 0").out
    predicted = run("predict m.glass data.csv").frame["prediction"]
    assert np.mean(homes["price"] <= predicted) == pytest.approx(0.9, abs=0.02)


def test_counts_from_a_settings_file(fit, run, homes):
    Path("c.toml").write_text('family = "negative_binomial"\nintervals = true\npairs = 0')
    said = fit(homes.round(), "--target price --config c.toml").out
    assert "dispersion" in said and "Prediction intervals: from 120 held-out rows" in said
    model = gf.load("m.glass")
    for flag, level in (("", 0.9), ("--level 0.5", 0.5)):
        written = run(f"predict m.glass data.csv {flag}").frame
        assert list(written) == ["prediction", "lower", "upper"]
        assert_allclose(written[["lower", "upper"]], model.predict_interval(homes.round(), level))


def test_ordered_classes(fit, run, graded):
    fit(graded, "--target price --ordinal low,middle,high --monotone size=up --pairs 0")
    written = run("predict m.glass data.csv --explain").frame
    assert list(written)[1:] == [f"probability_{x}" for x in GRADES] + ["intercept", "size", "city"]
    assert "classes_off" in run("evaluate m.glass data.csv").out


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["--ordinal", "--config c.toml"])
def test_numbered_classes_need_no_list(fit, graded, setting):
    Path("c.toml").write_text("ordinal = true")
    fit(graded.assign(price=graded["price"].cat.codes * 5), f"--target price {setting}")
    assert len(gf.load("m.glass").thresholds_) == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ordinal low,high", "lacks 'middle', which the target 'price' holds"),
        ("--ordinal", "--ordinal low,middle,high"),
        ("--ordinal --quantile 0.5", "--quantile is for a target that is a quantity"),
        ("--task classification --intervals", "--intervals is for a target that is a quantity"),
        ("--quantile 0.5", "'price'"),
    ],
)
def test_settings_that_do_not_suit_classes(refuse, graded, flags, message):
    graded.to_csv("graded.csv", index=False)
    assert message in refuse(f"fit graded.csv --target price --out m.glass {flags}")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--quantile 90", "under 1, not 90"),
        ("--quantile 0.9 --family poisson", "--quantile cannot go with --family poisson"),
    ],
)
def test_a_bad_quantile(refuse, homes, flags, message):
    assert message in refuse(f"fit homes.csv --target price --out m.glass {flags}")


def test_a_level_needs_intervals(refuse, expected):
    assert "--intervals" in refuse("predict m.glass data.csv --level 0.8")
