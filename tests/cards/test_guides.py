"""The two guides, and the commands on the page about cards, run as written."""

import shutil

import pytest

import glassformer as gf
from tests.cards.books import figures, rows
from tests.cards.freeze import FROZEN
from tests.documents import run_commands, run_examples

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("empty_folder")]


def unstable(checked):
    return set(checked.loc[checked["mark"].str.contains("unstable"), "term"])


def test_the_tariff_guide():
    names = run_examples("docs/guides/claim-frequency.md")
    assert names["tariff"].score(names["X"]).sum() == pytest.approx(
        names["cost"][:9000].sum(), rel=1e-3
    )
    assert figures(names["agreed"], "region")["city"] == 1.25
    assert figures(names["tariff"], "region")["city"] == pytest.approx(1.5, abs=0.2)
    model, tariff = names["measures"]["deviance"]
    assert tariff < 1.02 * model
    assert unstable(names["checked"]) == {"region"}
    second = names["comparison"]
    assert second.measures.loc["last year", "deviance_difference"] > 0
    assert second.movers("region").loc["rural", "change"] > 0.1


def test_the_scorecard_guide():
    names = run_examples("docs/guides/credit-scorecard.md")
    utilisation = figures(names["signed"], "utilisation")[:-1]
    assert utilisation.index.tolist() == ["< 0.3", "0.3 to < 0.6", "0.6 to < 0.9", ">= 0.9"]
    assert utilisation.is_monotonic_decreasing
    assert figures(names["signed"], "months_clear").idxmax() == "-7 (special)"
    assert 0.2 < names["chosen"]["approval_rate"] < 0.9
    assert names["reasons"]["reason_1"].isin(names["wording"].values()).all()
    assert unstable(names["checked"]) == {"home"}
    assert names["renewed"].predict_proba(names["X"])[:, 0].mean() == pytest.approx(0.25, abs=0.005)
    assert names["movers"].index[0] == "owns"


def test_the_commands_of_the_cards_page():
    X, y = rows("tariff", 500)
    X.join(y).to_csv("policies.csv", index=False)
    X.join(y).sample(frac=1, replace=True, random_state=0).to_csv("this-year.csv", index=False)
    X.to_csv("applicants.csv", index=False)
    shutil.copy(FROZEN / "2" / "points.csv", "scorecard.csv")
    assert run_commands("docs/cards.md") == [0] * 5
    assert gf.Card.read("tariff.xlsx").score(X).sum() == pytest.approx(y.sum(), rel=1e-3)
