import numpy as np
import pandas as pd
import pytest

from tests.studies import quick_survival, study


def test_hazards_that_cross_are_found_though_their_ratio_is_near_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"arm": rng.choice(["a", "b"], 600), "age": rng.normal(size=600)})
    time = (rng.exponential(size=600) / np.exp(X["age"] / 2)) ** np.where(X["arm"] == "a", 1, 0.5)
    y = pd.DataFrame({"days": time.clip(upper=3), "died": time < 3})
    assert quick_survival().fit(X, y).summary()["proportional_p"]["arm"] < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("copies", [1, 3])
def test_proportional_hazards_seldom_raise_an_alarm(copies):
    p_values = []
    for seed in range(20):
        X, y = study(300, seed, step=0.5)
        rows = np.tile(X.index, copies)
        model = quick_survival(groups="id").fit(X.assign(id=X.index).iloc[rows], y.iloc[rows])
        p_values += list(model.summary()["proportional_p"])
    assert np.mean(np.less(p_values, 0.05)) <= 0.12 and 0.35 < np.mean(p_values) < 0.65
