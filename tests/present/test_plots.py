from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose

from tests.tables import mixed_table, quick


def words(figure):
    """Every piece of text in the figure, once it has been drawn."""
    figure.savefig(BytesIO(), format="png")
    return " | ".join(text.get_text() for text in figure.findobj(Text))


@pytest.fixture(scope="module")
def binary():
    X, y = mixed_table(300, "binary")
    return quick("namformer", "binary").fit(X, y), X


def test_a_shape_plot_shows_the_table_the_missing_value_and_the_remainder(binary):
    model, _ = binary
    figure, effect = model.plot("line"), model.effect("line")["effect"]
    _, curve, missing, _ = figure.axes[0].lines
    assert_allclose(curve.get_xydata(), effect[:-1].reset_index())
    assert_allclose(missing.get_ydata(), effect.iloc[-1])
    for expected in ("log-odds of yes", "missing", f"remainder, {model.remainder_share_:.1%}"):
        assert expected in words(figure)


def test_the_density_follows_the_rows(binary):
    model, X = binary
    bars = model.plot("colour").axes[0].collections[0].get_paths()
    heights = np.array([bar.vertices[:, 1].max() for bar in bars])
    assert_allclose(heights / heights.sum(), X["colour"].value_counts(normalize=True).sort_index())


def test_a_plot_goes_on_given_axes(binary):
    ax = Figure().add_subplot()
    assert binary[0].plot("curve", ax=ax) is ax.figure
    assert ax.get_xlabel() == "curve"


def test_the_overview_has_a_panel_a_feature_in_order_of_importance(binary):
    assert [ax.get_xlabel() for ax in binary[0].plot().axes] == list(binary[0].summary().index)


def test_an_explanation_runs_from_the_intercept_to_the_score(binary):
    model, X = binary
    for row in (X.iloc[[1]], X.iloc[1], X.iloc[1].to_dict()):
        figure = model.plot_explanation(row)
        last = figure.axes[0].patches[-1]
        assert last.get_x() + last.get_width() == pytest.approx(model.decision_function(X)[1])
        assert f"Probability of yes: {model.predict_proba(X)[1, 1]:.1%}" in words(figure)
    with pytest.raises(ValueError, match="takes one row, not 2"):
        model.plot_explanation(X[:2])


@pytest.mark.parametrize("family", ["gaussian", "multiclass"])
def test_awkward_columns_are_drawn_with_their_text_intact(family):
    X, y = mixed_table(300, family)
    X[r"$\bad{$"] = X["colour"] + r" $x^$"
    X["when"] = pd.Timestamp("2019-01-01") + pd.to_timedelta(np.arange(300) * 7, "D")
    X["wait"] = pd.to_timedelta(np.arange(300) % 50, "h")
    X["many"] = [f"level {k % 40}" for k in range(300)]
    X["empty"], X["constant"] = np.nan, 3.0
    X.loc[5, "noise"], X.loc[::6, "curve"] = 1e300, -7
    model = quick("gamformer", family, special={"curve": [-7]}).fit(X, y)
    shown = words(model.plot())
    for expected in (r"\$\bad{\$", "2021", "20 of 40 levels", "tail cut", "-7", "(days)"):
        assert expected in shown
    assert "when = 2019-01-08" in words(model.plot_explanation(X.iloc[[1]]))
