from pathlib import Path

import pytest

import glassformer

pytestmark = pytest.mark.slow


def test_fit_writes_a_report_that_names_what_was_dropped(fit, homes):
    fit(homes.assign(spare=1), "--target price --drop spare --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Model of price" in page and "<b>spare</b>" in page


def test_data_adds_test_scores_if_it_holds_the_target(run, fit, homes):
    fit(homes)
    homes[:50].to_csv("test.csv", index=False)
    run("report m.glass --out r.html --data test.csv --sample-weight size")
    test = homes[:50]
    scores = glassformer.load("m.glass").evaluate(test, test["price"], test["size"])
    assert f"<b>{scores['rmse'].iloc[0]:#.4g}</b>" in Path("r.html").read_text(encoding="utf-8")

    homes.drop(columns="price").to_csv("new.csv", index=False)
    assert "no test scores" in run("report m.glass --out r.html --data new.csv").err
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Example rows" not in page and "<h3>Calibration" not in page
    run("report m.glass --out r.html --data new.csv --examples 3")
    assert "Example rows" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--out m.glass", "also an input"),
        ("--out no/r.html", "does not exist"),
        ("--out r.html --target price", "--data"),
        ("--out r.html --data data.csv --target cost", "no column 'cost'"),
    ],
)
def test_a_mistake_gets_one_message_and_no_page(refuse, fit, homes, flags, cause):
    fit(homes)
    assert cause in refuse(f"report m.glass {flags}")
    assert not list(Path().glob("*.html"))


def test_other_models_and_predictions_are_set_beside_it(run, fit, homes):
    fit(homes)
    Path("old.glass").write_bytes(Path("m.glass").read_bytes())
    homes.assign(guess=homes["price"].mean()).to_csv("test.csv", index=False)
    run("report m.glass --out r.html --data test.csv --compare old.glass --predictions guess")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Against old.glass" in page and "Against guess" in page


def test_a_survival_model_reads_its_time_and_its_event(run, homes):
    homes.assign(sold=homes.index % 3 > 0, days=homes.index % 50 + 1).to_csv("s.csv", index=False)
    run("fit s.csv --target days --event sold --method gamformer --out s.glass")
    run("report s.glass --out r.html --data s.csv")
    assert "Survival by risk group" in Path("r.html").read_text(encoding="utf-8")
