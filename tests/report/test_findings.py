"""What each page concludes, and the figures that it marks."""

import re

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from benchmarks.findings import FAMILIES, LEADS, one_run, quickly, simulated
from glassformer.cli import main
from glassformer.families.classification import classification_family
from glassformer.report.figures import column
from glassformer.report.findings.evidence import Caution
from glassformer.report.findings.finding import Grade
from glassformer.report.findings.outcomes import calibration
from glassformer.report.text_tables import TextTable
from tests.report.pages import cells, read, text

FEATURES = ["x0", "x1", "kind"]


def rows(seed, family="poisson", n_rows=2400):
    return simulated(np.random.default_rng(seed), n_rows, family)[[*FEATURES, "y", "quarter"]]


@pytest.fixture(scope="module")
def counts():
    own = rows(0)
    return gf.GAMformerRegressor(family="poisson", random_state=0).fit(own[FEATURES], own["y"])


def findings(page, grade):
    return [" ".join(x.span.get_text().split()) for x in page.select(f"#findings li.{grade}")]


def assert_links_lead_somewhere(page):
    assert page.select_one("main h2").get_text() == "Findings"
    links = [x["href"] for x in page.select("#findings a")]
    assert links and all(map(page.select_one, links))


def test_a_slope_whose_limits_leave_out_one_is_a_concern():
    slope = {"calibration_slope": 0.87, "calibration_slope_lower": 0.77}
    slope["calibration_slope_upper"] = 0.96
    [found] = calibration(classification_family(np.arange(2)), slope, Caution.of(1000, 4000))
    assert found.grade is Grade.CONCERN and "0.87 (0.77 to 0.96)" in found.words


def test_a_quarter_with_tripled_claims_leads_and_is_marked(counts, empty_folder):
    new = rows(1)
    new.loc[new["quarter"] == 2, "y"] *= 3
    new.loc[new["quarter"] == 3, "x1"] += 1
    new.loc[:4, "kind"] = "Hortense"
    new.to_csv("new.csv", index=False)
    counts.save("m.glass")
    flags = "--by quarter --max unseen=0.5 --max psi=0.5 --report p.html"
    assert main(f"monitor m.glass new.csv {flags}".split()) == 3
    assert_links_lead_somewhere(page := read("p.html"))
    first, *others = findings(page, "concern")
    assert first.startswith("In period 2: The actual total is") and "above" in first
    [drift] = [x for x in others if x.startswith("x1 has drifted in period 3")]
    shift = counts.drift(new[new["quarter"] == 3][FEATURES].replace("Hortense", "a"))["score_shift"]
    assert "moved up" in drift and f"by {np.expm1(shift['x1']):+.1%}" in drift
    marked = [(x.parent.td.get_text(), x.get_text()) for x in page.select("td.marked")]
    own = counts.evaluate(*(x := new[new["quarter"] == 2][2:], x["y"]), intervals=True).iloc[0]
    ratios = [x.split() for row, x in marked if row == "2" and "astray" in x]
    expected = own.filter(like="actual_over_expected").tolist()
    assert any([*map(float, x[:4:3])] == pytest.approx(expected[::2], rel=0.02) for x in ratios)
    assert [row for row, x in marked if "past its limit" in x] == ["x1 (past a limit)"]
    at_fit, *periods = cells(page.select_one("#scores table"))
    assert [int(x[2].replace(",", "")) for x in periods[:4]] == [*new.groupby("quarter")["y"].sum()]
    assert float(at_fit[3]) == pytest.approx(counts.validation_scores_["deviance"], rel=1e-3)
    assert "never seen at fit" in text(page, "#findings") and "Hortense" not in text(page, "body")


def test_a_report_says_what_was_beaten_changed_and_not_checked(counts, tmp_path):
    new, path = rows(2), tmp_path / "r.html"
    counts.monotonize("x0", 1).report(path)
    assert_links_lead_somewhere(page := read(path))
    assert "Changed by hand after the fit" in " ".join(findings(page, "note"))
    for topic in ("model in use", "Calibration", "Drift"):
        assert topic in " ".join(findings(page, "unchecked"))
    others = {"the oracle": new["y"] + 0.2, "a flat rate": np.ones(len(new))}
    counts.report(path, new[FEATURES], new["y"], compare=others)
    assert_links_lead_somewhere(page := read(path))
    assert "this model is worse than the oracle" in findings(page, "concern")[0]
    assert "this model beats a flat rate" in findings(page, "sound")[0]


def test_a_comparison_runs_one_way_and_counts_the_decisions(empty_folder):
    train, new = rows(3, "binary"), rows(4, "binary")
    model = gf.GAMformerClassifier(pairs=0).fit(train[FEATURES], train["y"])
    model.save("new.glass")
    chance = model.predict_proba(new[FEATURES])[:, 1]
    new.assign(old=(old := np.where(new["kind"] == "d", chance / 3, chance))).to_csv(
        "t.csv", index=False
    )
    assert not main(["compare", "new.glass", "t.csv", "--predictions", "old", "--report", "p.html"])
    assert_links_lead_somewhere(page := read("p.html"))
    changed = np.count_nonzero((chance >= 0.5) != (old >= 0.5))
    [affected] = findings(page, "note")[:1]
    assert "most where kind is d: +" in affected and f"changes for {changed} of 2,400" in affected
    [gap] = [x[2] for x in cells(page.select_one(".challenger")) if x[0] == "Deviance"]
    assert gap.startswith("-") and "new beats old" in findings(page, "sound")[0]


def test_a_scorecard_s_page_explains_itself(tmp_path):
    train, new = (rows(seed, "binary") for seed in (5, 6))
    model = gf.GAMformerClassifier(pairs=0).fit(train[FEATURES], train["y"])
    card = model.simplify(train[FEATURES], train["y"], max_terms=2).scorecard(toward=0)
    card.report(tmp_path / "c.html", new[FEATURES], new["y"])
    assert_links_lead_somewhere(page := read(tmp_path / "c.html"))
    [dropped] = set(FEATURES) - set(card.table["term"])
    assert f"Dropped {dropped!r}" in text(page, "#dropped")
    assert "A bad is a row where 'y' is 1" in text(page, "#odds")
    points, _, chances = zip(*cells(page.select_one("#odds table")), strict=True)
    known = pd.Series(card.predict_proba(new[FEATURES])[:, 1], card.score(new[FEATURES]))
    shown = pd.Series([float(x[:-1]) / 100 for x in chances], list(map(int, points)))
    line = np.polyfit(known.index, np.log(known / (1 - known)), 1)
    assert np.allclose(1 / (1 + np.exp(-np.polyval(line, shown.index))), shown, rtol=6e-3)
    [auc] = [x[1] for x in cells(page.select_one("#scores table")) if x[0].startswith("AUC")]
    assert " to " in auc and len(page.select(".ticks p")) == len(card.table)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_planted_fault_leads(family):
    with quickly() as folder:
        found = list(one_run(family, 1, folder, tuple(LEADS)))
    assert [x for x in found if x["fault"] and not re.search(LEADS[x["fault"]], x["lead"])] == []


def test_a_column_keeps_to_one_notation():
    assert column([7.82e-06, 0.0709, 1e-17], 3) == ["0.00000782", "0.0709", "0"]
    assert column([7.82e-16, 7.09e-12], 3) == ["7.82e-16", "7.09e-12"]


def test_a_wide_table_is_cut_into_parts_that_lose_nothing():
    line = ["a name", *(f"{k}.000000001" for k in range(20))]
    parts = [lines[0] for _, lines in TextTable(list(map(str, range(21))), [line]).parts()]
    assert len(parts) > 2 and all(part[0].text == "a name" for part in parts)
    assert [cell.text for part in parts for cell in part[1:]] == line[1:]


def test_a_slight_slope_keeps_its_digits_beside_a_large_contrast(tmp_path):
    own = rows(7, "gaussian", 400)
    X = own[["kind"]].assign(turnover=1e9 * own["x0"])
    model = gf.GAMformerRegressor(fixed=["kind", "turnover"]).fit(X, own["y"])
    model.report(tmp_path / "r.html")
    shown = [float(x[2]) for x in cells(read(tmp_path / "r.html").select_one("#design table"))]
    assert shown == pytest.approx(model.coefficients()["estimate"].tolist(), rel=1e-3, abs=0)
