"""With `time`, the latest rows judge a fit, and then teach it too."""

import numpy as np
import pandas as pd
import pytest

import glassformer as gf


def test_what_only_the_latest_rows_show_is_learnt():
    rng, day = np.random.default_rng(0), np.arange(1000)
    X = pd.DataFrame({"day": day, "price": day / 1000 + rng.normal(0, 0.01, 1000)})
    X["product"] = np.where((day > 920) & (day % 3 > 0), "new", rng.choice(["a", "b"], 1000))
    y = 5 * X["price"] + 3 * (X["product"] == "new") + rng.normal(0, 0.3, 1000)
    brief = gf.Training(max_epochs=10)
    model = gf.NAMformerRegressor(time="day", training=brief, pairs=0, random_state=0).fit(X, y)
    launch = model.effect("product", reference="a").loc["new", "effect"]
    assert launch == pytest.approx(3, abs=0.25)
    assert abs((y - model.predict(X))[-80:].mean()) < 0.15
    assert model.validation_scores_["r2"] < 0  # still from networks that had not seen them


@pytest.mark.parametrize("identify", ["projection", "dropout"])
def test_survival_is_fitted_again_too(identify):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"day": np.arange(200), "dose": rng.normal(size=200)})
    lives = np.c_[rng.exponential(np.exp(-2 * X["dose"])), np.ones(200)]
    arguments = {"training": gf.Training(max_epochs=5), "n_bags": 2, "random_state": 0}
    model = gf.NAMformerSurvival(time="day", identify=identify, **arguments).fit(X, lives)
    assert model.score(X, lives) > 0.7
