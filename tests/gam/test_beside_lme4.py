"""Fixed effects and variances beside those of R's glm and lme4."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from tests.gam.test_studies import shared
from tests.tables import BOTH_METHODS, quick

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed"),
]

PROGRAM = """
suppressMessages(library(lme4))
rows <- read.csv(file("stdin"), stringsAsFactors = TRUE)
fit <- {call}
found <- coef(summary(fit))[, 1:2]
if (inherits(fit, "merMod")) {{
  parts <- as.data.frame(VarCorr(fit))
  variances <- matrix(c(parts$vcov, NA * parts$vcov), ncol = 2, dimnames = list(parts$grp))
  found <- rbind(found, variances)
}}
write.csv(found)
"""


def in_r(call, rows):
    """The intercept, the other coefficients with their errors, and the variances."""
    program = PROGRAM.format(call=call)
    said = subprocess.check_output(["Rscript", "-e", program], input=rows.to_csv(), text=True)
    found = pd.read_csv(io.StringIO(said), index_col=0).set_axis(["estimate", "error"], axis=1)
    variances = found["estimate"][found["error"].isna()].rename({"Residual": "residual"})
    return found.iloc[0], found.dropna().iloc[1:], variances


def assert_agree(model, peer, variances, share, share_of_variance=0.1):
    own = model.coefficients()
    assert_allclose((own["estimate"].to_numpy() - peer["estimate"]) / peer["error"], 0, atol=share)
    assert_allclose(own["std_error"], peer["error"], rtol=share)
    if len(variances):
        found = model.variance_components_[variances.index]
        assert_allclose(found, variances, rtol=share_of_variance)


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize(
    ("family", "peer"),
    [
        ("gaussian", "gaussian"),
        ("binary", "binomial"),
        ("poisson", "poisson"),
        ("poisson", "quasipoisson"),
        ("gamma", "Gamma('log')"),
    ],
)
def test_a_glm_with_a_skewed_number_and_a_thin_level(method, family, peer):
    rng, n = np.random.default_rng(0), 600
    X = pd.DataFrame({"arm": rng.choice(list("ab"), n), "dose": rng.gamma(3, size=n)})
    X["site"] = rng.choice(list("pqrs"), n, p=[0.6, 0.3, 0.08, 0.02])
    score = 0.2 * X["dose"] - 0.5 * (X["arm"] == "b")
    y = {
        "gaussian": rng.normal(score),
        "binomial": 1 * (rng.random(n) < expit(score - 1)),
        "poisson": rng.poisson(np.exp(score)),
        "quasipoisson": 3 * rng.poisson(np.exp(score)),
        "Gamma('log')": rng.gamma(2, np.exp(score)),
    }[peer]
    _, *found = in_r(f"glm(y ~ arm + dose + site, {peer}, rows)", X.assign(y=y))
    assert_agree(quick(method, family, fixed=list(X)).fit(X, y), *found, share=0.02)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_sleep_deprivation(method):
    rows = pd.read_parquet(shared("studies/sleepstudy.parquet"))
    model = quick(method, fixed=["Days"], random=["Subject"])
    model.fit(rows[["Days", "Subject"]], rows["Reaction"])
    _, *found = in_r("lmer(Reaction ~ Days + (1 | Subject), rows)", rows)
    assert_agree(model, *found, share=0.01, share_of_variance=0.01)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_pleuropneumonia_in_herds(method):
    rows = pd.read_parquet(shared("studies/cbpp.parquet"))
    rows["period"] = "period " + rows["period"].astype(str)
    model = quick(method, "binomial", exposure="size", fixed=["period"], random=["herd"])
    model.fit(rows[["period", "herd", "size"]], rows["incidence"])
    call = "glmer(cbind(incidence, size - incidence) ~ period + (1 | herd), rows, binomial)"
    intercept, *found = in_r(call, rows)
    assert_agree(model, *found, share=0.05)
    new = pd.DataFrame({"period": ["period 1"], "herd": ["99"], "size": [1]})
    assert_allclose(
        logit(model.predict(new)), intercept["estimate"], atol=0.05 * intercept["error"]
    )


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_nested_and_crossed_groups_of_uneven_sizes(method):
    rng, n = np.random.default_rng(0), 1500
    patient, rater = (300 * rng.random(n) ** 2).astype(int), rng.integers(12, size=n)
    X = pd.DataFrame({"arm": np.where(patient % 17 % 2, "a", "b"), "week": rng.normal(size=n)})
    X["age"] = rng.normal(size=300)[patient]
    groups = {"patient": patient, "rater": rater, "centre": patient % 17}
    y = rng.normal(sum(0.7 * rng.normal(size=300)[each] for each in groups.values()))
    model = quick(method, fixed=list(X), random=list(groups)).fit(X := X.assign(**groups), y)
    call = "lmer(y ~ arm + week + age + (1 | patient) + (1 | rater) + (1 | centre), rows)"
    _, *found = in_r(call, X.assign(y=y))
    assert_agree(model, *found, share=0.01, share_of_variance=0.01)
