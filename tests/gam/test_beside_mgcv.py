"""Tables, bands, edf and tests beside those of R's mgcv, fitted by REML."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from tests.tables import BOTH_METHODS, quick

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed"),
]

PROGRAM = """
suppressMessages(library(mgcv))
rows <- read.csv(file("stdin"), stringsAsFactors = TRUE)
fit <- gam({formula}, family = {family}, data = rows, method = "REML")
at <- function(value) {{ new <- rows[1, ]; new${name}[1] <- value; predict(fit, new, "lpmatrix") }}
change <- at({value!r}) - at({reference!r})
error <- sqrt(change %*% vcov(fit, unconditional = TRUE) %*% t(change))
edf <- sum(fit$edf[grepl("{name}", names(coef(fit)))])
write.csv(data.frame(effect = change %*% coef(fit), error, edf), row.names = FALSE)
"""


def beside_mgcv(model, rows, formula, family, name, value, reference, own_name=None):
    """The gap in mgcv's standard errors, the ratio of the bands' widths, and the two edfs."""
    program = PROGRAM.format(**locals())
    said = subprocess.check_output(["Rscript", "-e", program], input=rows.to_csv(), text=True)
    effect, error, edf = pd.read_csv(io.StringIO(said)).iloc[0]
    found = model.effect(own_name or name, reference=reference, at=[value]).iloc[0]
    width = (found["upper"] - found["lower"]) / (2 * 1.96 * error)
    return (
        (found["effect"] - effect) / error,
        width,
        (model.summary()["edf"][own_name or name], edf),
    )


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("family", ["gaussian", "binary", "poisson"])
def test_a_curve_and_a_factor_among_correlated_features(method, family):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((3000, 2)) + rng.random((3000, 1)), columns=["dose", "age"])
    X["arm"] = np.where(X["age"] + rng.random(3000) > 1.5, "b", "a")
    score = np.sin(3 * X["dose"]) + X["age"] / 2 - 0.5 * (X["arm"] == "b")
    y = {
        "gaussian": score + rng.normal(size=3000),
        "binary": 1 * (rng.random(3000) < expit(score)),
        "poisson": rng.poisson(np.exp(score)),
    }[family]
    model = quick(method, family, epochs=20, pairs=0).fit(X, y)
    peer = X.assign(y=y), "y ~ s(dose) + s(age) + arm", family.replace("binary", "binomial")
    gap, width, edfs = beside_mgcv(model, *peer, "dose", 0.5, 1.5)
    assert abs(gap) < 1 and 0.9 < width < 1.3
    assert_allclose(*edfs, atol=2.5)
    gap, width, edfs = beside_mgcv(model, *peer, "arm", "b", "a")
    assert abs(gap) < 0.5 and 0.95 < width < 1.1
    assert_allclose(*edfs, atol=0.15)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_month_beside_a_trend(method):
    days, rng = pd.date_range("2020-01-01", "2022-12-31"), np.random.default_rng(0)
    y = np.arange(len(days)) / 100 + 15 * np.sin(2 * np.pi * (days.dayofyear - 15) / 365.25)
    y = y.to_numpy() + rng.normal(0, 5, len(days))
    model = quick(method, epochs=30, calendar="auto").fit(pd.DataFrame({"day": days}), y)
    rows = pd.DataFrame({"y": y, "t": np.arange(len(days)), "month": days.month_name()})
    peer = rows, "y ~ s(t, k = 4) + month", "gaussian"
    gap, width, _ = beside_mgcv(model, *peer, "month", "April", "October", "day.month")
    assert abs(gap) < 1 and 0.75 < width < 1.25


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_an_arm_beside_random_patients_with_uneven_visits(method):
    rng = np.random.default_rng(0)
    patient = np.arange(300).repeat(rng.integers(1, 8, 300))
    X = pd.DataFrame({"patient": [f"P{k}" for k in patient], "arm": np.array([*"ab"])[patient % 2]})
    y = 1.5 * (patient % 2) + rng.normal(size=300)[patient] + rng.normal(size=len(X))
    model = quick(method, epochs=20, pairs=0, categorical=["patient"]).fit(X, y)
    peer = X.assign(y=y), 'y ~ arm + s(patient, bs = "re")', "gaussian"
    gap, width, _ = beside_mgcv(model, *peer, "arm", "b", "a")
    assert abs(gap) < 1 and 0.9 < width < 1.15
