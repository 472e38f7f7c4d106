import pandas as pd
import pytest

import glassformer as gf
from tests.tables import mixed_table, quick

METHODS = ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)]


@pytest.fixture(params=METHODS, scope="module")
def model(request):
    X, y = mixed_table(300, "poisson")
    X = X.replace({"red": "red, dark"})
    return quick(request.param, "poisson", pairs=[("curve", "colour")]).fit(X, y), X


def test_effect_writes_the_tables_of_python(run, model):
    model[0].save("m.glass")
    effect = model[0].effect
    for words, expected in [
        (["colour"], effect("colour")),
        (
            ["curve", "--at", "-1,0.5", "--reference", "-1", "--scale", "ratio"],
            effect("curve", at=[-1, 0.5], reference=-1, scale="ratio"),
        ),
        (
            ["colour", "--at", "red, dark", "--reference", "blue"],
            effect("colour", at=["red, dark"], reference="blue"),
        ),
        (
            [
                "colour",
                "curve",
                "--at",
                "curve=0,1",
                "--reference",
                "curve=0",
                "--reference",
                "colour=blue",
            ],
            effect("colour", "curve", at={"curve": [0, 1]}, reference=("blue", 0)),
        ),
        ([], model[0].summary().drop(columns="note")),
    ]:
        run("effect m.glass --out t.csv", words)
        found = pd.read_csv("t.csv")[list(expected)].to_numpy()
        assert found == pytest.approx(expected.to_numpy(), nan_ok=True)


def test_effect_refuses_what_it_cannot_read(refuse, model):
    model[0].save("m.glass")
    assert "'pink' is not a value" in refuse("effect m.glass colour --at pink")
    assert "name the feature" in refuse("effect m.glass curve colour --at 1")
    assert "one value" in refuse("effect m.glass curve --reference 0,1")
    assert "name it" in refuse("effect m.glass --at 1")


def test_predict_adds_shap_values(run, model):
    model[0].save("m.glass")
    model[1].to_csv("new.csv", index=False)
    found, expected = (
        run("predict m.glass new.csv --shap-values").frame,
        gf.load("m.glass").shap_values(model[1]),
    )
    assert list(found) == ["prediction", *expected]
    assert found[list(expected)].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)
