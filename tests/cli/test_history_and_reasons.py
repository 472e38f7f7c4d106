from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.cards.books import card, rows, simple


@pytest.fixture
def loans(run):
    X = rows("points", 60, seed=4)[0]
    X.to_csv("rows.csv", index=False)
    simple("points").save("model.glass")
    card("points").to_csv("card.csv")
    return X


def assert_same_reasons(found, expected):
    for name in expected.filter(like="reason"):
        assert found[name].fillna("").tolist() == expected[name].fillna("").tolist()
    np.testing.assert_allclose(found.filter(like="effect_"), expected.filter(like="effect_"))


def test_a_model_gives_its_reasons(run, loans):
    found = run("predict model.glass rows.csv --reasons --toward bad --top 3 --threshold 0.1").frame
    assert_same_reasons(found, simple("points").reasons(loans, "bad", 3, 0.1))
    is_grade = found["reason_1"] == "grade"
    assert is_grade.any()
    assert (found["value_1"] == loans["grade"].astype(str))[is_grade].all()


def test_a_card_gives_its_reasons(run, loans):
    run("predict card.csv rows.csv --reasons --out out.parquet --wording", ["load=Load >= limit"])
    expected = card("points").reasons(loans, wording={"load": "Load >= limit"})
    assert_same_reasons(pd.read_parquet("out.parquet"), expected)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("predict model.glass rows.csv --top 2", "--reasons"),
        ("predict model.glass rows.csv --reasons --toward fine", "fine"),
        ("predict model.glass rows.csv --reasons --wording a=b", "card"),
        ("predict card.csv rows.csv --reasons --toward bad", "model"),
        ("export card.csv --out card.onnx --level 0.8", "model"),
    ],
)
def test_flags_that_do_not_apply_are_refused(refuse, loans, command, words):
    assert words in refuse(command)


@pytest.mark.parametrize("flags", ["--out card.onnx", "--dialect sqlite"])
def test_a_card_is_exported_and_checked(run, loans, flags):
    assert "difference from predict is 0 " in run(f"export card.csv --check rows.csv {flags}").out


def test_history_is_shown_and_written(run, loans):
    assert "2. simplify" in run("history model.glass").out
    assert card("points").history.loc[1, "checksum"] in run("history card.csv --out steps.csv").out
    assert pd.read_csv("steps.csv")["action"].tolist() == ["fit", "simplify", "scorecard"]


def test_a_capped_fit_says_so_and_repeats(run):
    X, y = rows("tariff", 300)
    X[["age", "region"]].assign(claims=y).to_csv("rows.csv", index=False)
    command = "fit rows.csv --target claims --cap 3 --method gamformer --pairs 0 --out"
    assert "capped at 3" in " ".join(run(command, ["first.glass"]).out.split())
    run(command, ["second.glass"])
    assert Path("first.glass").read_bytes() == Path("second.glass").read_bytes()
