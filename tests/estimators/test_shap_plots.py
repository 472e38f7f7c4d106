"""The shap library's plots put each feature's name on its own values."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

from tests.tables import mixed_table, quick

shap = pytest.importorskip("shap")
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def labels_from_the_top():
    labels = pyplot.gcf().axes[0].get_yticklabels()
    return [x.get_text() for x in sorted(labels, key=lambda x: -x.get_position()[1])]


@pytest.fixture(scope="module", params=["gamformer", "namformer"])
def fitted(request):
    X, y = mixed_table(200)
    X.insert(0, "id", range(200))
    X["day"], X["known"] = pd.date_range("2020", periods=200), np.linspace(0, 0.1, 200)
    arguments = {"offset": "known", "calendar": {"day": ["weekday"]}, "pairs": [("curve", "line")]}
    with pytest.warns(match="IDs"):
        return quick(request.param, **arguments).fit(X, y), X


def test_it_adds_up_to_the_score(fitted):
    model, X = fitted
    found = model.shap_explanation(X)
    assert_allclose(found.base_values + found.values.sum(axis=1), model.predict(X))
    assert_allclose(found[:, "curve"].values, model.shap_values(X)["curve"])
    assert_allclose(found[:, "curve"].data, X["curve"])


@pytest.mark.parametrize("plot", [shap.plots.beeswarm, shap.plots.bar, shap.summary_plot])
def test_features_are_ranked_under_their_own_names(fitted, plot):
    model, X = fitted
    plot(model.shap_explanation(X), show=False)
    sizes = model.shap_values(X).drop(columns="intercept").abs().mean()
    ranked = list(dict.fromkeys(labels_from_the_top()))
    assert ranked[:3] == sizes.nlargest(3).index.tolist() and "intercept" not in ranked


def test_levels_are_shown_as_words(fitted):
    model, X = fitted
    found = model.shap_explanation(X)
    shap.plots.waterfall(found[0], show=False)
    assert f"{X['colour'][0]} = colour" in labels_from_the_top()
    pyplot.close("all")
    shap.plots.scatter(found[:, "colour"], show=False)
    ticks = {label.get_text() for label in pyplot.gcf().axes[0].get_xticklabels()}
    assert ticks == {"red", "green", "blue"}


def test_one_of_several_classes():
    X, y = mixed_table(200, "multiclass")
    model = quick("gamformer", "multiclass", pairs=0).fit(X, y)
    found, parts = model.shap_explanation(X)[:, :, "top"], model.shap_values(X)["top"]
    assert_allclose(found.values, parts.drop(columns="intercept"))
    assert_allclose(found.base_values, parts["intercept"])
    shap.plots.beeswarm(found, show=False)
    assert labels_from_the_top()[0] == parts.drop(columns="intercept").abs().mean().idxmax()
