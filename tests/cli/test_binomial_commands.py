import numpy as np
import pytest

import glassformer as gf
from tests.families.test_binomial import rows, table

FIT = "fit data.csv --target k --family binomial --exposure n --out model.glass"


def test_a_summed_table_is_fitted_and_scored(run, refuse):
    X, y = table()
    X.assign(k=y).to_csv("data.csv", index=False)
    run(FIT)
    predicted = run("predict model.glass data.csv").frame["prediction"]
    np.testing.assert_allclose(predicted, gf.load("model.glass").predict(X))
    assert predicted.sum() == pytest.approx(y.sum())
    X.assign(k=y + X["n"]).to_csv("data.csv", index=False)
    assert "more than the trials in 'n'" in refuse("evaluate model.glass data.csv")


@pytest.mark.slow
def test_pages_cards_and_checked_exports(run):
    X, y = rows(120)
    X.assign(k=y).to_csv("data.csv", index=False)
    run(f"{FIT} --intervals")
    run("report model.glass --data data.csv --out report.html")
    for out in ("model.onnx", "model.xlsx", "model.sql --dialect sqlite"):
        run(f"export model.glass --check data.csv --out {out}")
    run("simplify model.glass data.csv --out simple.glass")
    run("card simple.glass --toward success --out card.xlsx")
