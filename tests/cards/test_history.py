import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.data.frames.frame import as_frame
from glassformer.export.checking.feeding import run_graph
from tests.cards.books import awkward, card, edge_rows, fitted, quietly, rows, simple
from tests.tables import quick

HAND = ["term", "band", "old", "new"]


def edited(made, path, change):
    made.to_csv(path)
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    change(frame).to_csv(path, index=False, encoding="utf-8-sig")
    return quietly(gf.Card.read, path)


def typed(term, band, value, column="value"):
    def change(frame):
        frame.loc[(frame["term"] == term) & (frame["band"] == band), column] = str(value)
        return frame

    return change


def by_hand(made):
    return made.history.query("action == 'hand change'")


@pytest.mark.parametrize("kind", ["tariff", "points"])
@pytest.mark.parametrize("name", ["card.csv", "card.tsv", "card.xlsx"])
def test_a_file_alone_gives_the_model_and_the_data(kind, name, tmp_path):
    made, path = card(kind), tmp_path / name
    (made.to_excel if name.endswith("xlsx") else made.to_csv)(path)
    history = gf.Card.read(path).history
    pd.testing.assert_frame_equal(history, made.history)
    assert history["action"].tolist()[:2] == ["fit", "simplify"]
    assert history["rows"].tolist()[:2] == [3000, 3000]
    assert history.loc[1, "checksum"] == history.loc[2, "checksum"]
    assert history.loc[1, "model"] == type(fitted(kind)).__name__
    assert "special={'months': [-7]}" in history.loc[1, "settings"]
    simple(kind).save(tmp_path / "simple.glass")
    assert history.loc[3, "model"].encode() in (tmp_path / "simple.glass").read_bytes()


def test_each_round_of_changes_is_kept(tmp_path):
    made, path = card("tariff"), tmp_path / "card.csv"
    term, band, first = made.table.iloc[0, :3]
    for value in (1.5, 1.7, first):
        made = edited(made, path, typed(term, band, value))
    made = edited(pickle.loads(pickle.dumps(made)), path, typed("(base rate)", "", 0.5))
    made = edited(made, path, lambda frame: frame)
    expected = [(first, 1.5), (1.5, 1.7), (1.7, first), (card("tariff").base_rate, 0.5)]
    assert list(zip(by_hand(made)["old"], by_hand(made)["new"], strict=True)) == expected
    assert by_hand(made)["term"].tolist() == [term] * 3 + ["(base rate)"]


def test_moved_edges_and_deleted_and_added_terms_are_kept(tmp_path):
    made = card("tariff")
    low, high = made.table.query("term == 'months'")["band"].iloc[:2]
    edge = low.removeprefix("< ")
    added = pd.DataFrame({"term": "noise", "band": ["< 0", ">= 0", "(missing)"], "value": "1.1"})

    def change(frame):
        frame = typed("months", low, f"< {edge}.5", "band")(frame)
        frame = typed("months", high, high.replace(edge, f"{edge}.5", 1), "band")(frame)
        return pd.concat([frame[frame["term"] != "grade"], added])

    steps = by_hand(edited(made, tmp_path / "card.csv", change))
    assert set(steps["term"]) == {"months", "grade", "noise"}
    assert steps.query("term == 'months'")["note"].tolist() == [
        f"The band was {band}." for band in (low, high)
    ]
    gone = steps.query("term == 'grade'")
    assert gone["old"].tolist() == made.table.query("term == 'grade'")["value"].tolist()
    assert gone["new"].isna().all()
    assert steps.query("term == 'noise'")["new"].tolist() == [1.1] * 3


def test_a_change_is_found_though_its_check_was_emptied(tmp_path):
    term, band, old = card("points").table.iloc[0, :3]
    made = edited(
        card("points"),
        tmp_path / "card.csv",
        lambda frame: typed(term, band, old + 5)(frame).drop(columns="check"),
    )
    assert by_hand(made)[HAND].to_numpy().tolist() == [[term, band, old, old + 5]]


def test_awkward_levels_are_no_change(tmp_path):
    made = edited(awkward()[0], tmp_path / "card.csv", lambda frame: frame)
    assert by_hand(made).empty


def _is_history(frame):
    return frame["term"] == "(history)"


DAMAGE = {
    "sorted": (lambda x: x.sort_values(["band", "term"], ascending=False), True),
    "doubled": (lambda x: pd.concat([x, x[_is_history(x)]]), True),
    "list deleted": (lambda x: x[~x["band"].str.startswith("Step")], True),
    "typed in": (lambda x: x.mask(_is_history(x), x.assign(value="?", check="{")), True),
    "deleted": (lambda x: x[~_is_history(x)], False),
    "cut short": (lambda x: x.mask(_is_history(x), x.assign(holds=x["holds"].str[:255])), False),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_history_rows_never_change_a_score(damage, tmp_path):
    (change, is_whole), made, X = DAMAGE[damage], card("tariff"), rows("tariff", 50)[0]
    found = edited(made, tmp_path / "card.csv", change)
    np.testing.assert_allclose(found.score(X), made.score(X), rtol=1e-14)
    assert found.history.equals(made.history) == is_whole
    assert is_whole or set(found.history["action"]) == {"unrecorded"}


def test_old_files_say_what_is_not_known(tmp_path):
    frozen = Path(__file__).parent / "frozen" / "2" / "tariff.csv"
    assert gf.Card.read(frozen).history["action"].tolist() == ["unrecorded"]
    frame = pd.read_csv(frozen, dtype=str, keep_default_na=False)
    old, frame.loc[0, "value"] = float(frame.loc[0, "value"]), "1.234"
    frame.to_csv(tmp_path / "card.csv", index=False)
    assert by_hand(gf.Card.read(tmp_path / "card.csv"))[["old", "new"]].to_numpy().tolist() == [
        [old, 1.234]
    ]
    model = min((Path(__file__).parents[1] / "frozen" / "3").glob("gam*.glass"))
    history = gf.load(model).history
    assert history["action"].iloc[[0, -1]].tolist() == ["fit", "unrecorded"]
    assert history["checksum"].isna().all()


def test_a_model_keeps_each_step(tmp_path):
    X, y = rows("tariff", 400)
    effect = fitted("tariff").effect("grade")
    effect.iloc[0, effect.columns.get_loc("effect")] += 0.25
    model = fitted("tariff").edit("grade", effect).monotonize("load", 1).to_additive(X, y)
    severity = quick("gamformer", "gamma", pairs=0, bands=False).fit(X[["age"]], y + 1.0)
    gf.combine(model, severity).save(tmp_path / "model.glass")
    history = gf.load(tmp_path / "model.glass").history
    actions = ["fit", "edit", "monotonize", "to_additive", "fit", "combine"]
    assert history["action"].tolist() == actions
    assert "1 value moved, by at most 0.25 " in history.loc[2, "note"]
    assert len(fitted("tariff").history) == 1


@pytest.mark.parametrize("kind", ["tariff", "points"])
def test_onnx_scores_exactly(kind, tmp_path):
    X = pd.concat([edge_rows(kind), rows(kind, 200, seed=3)[0].astype({"grade": object})])
    card(kind).to_onnx(tmp_path / "card.onnx")
    found = quietly(run_graph, tmp_path / "card.onnx", card(kind).schema_, as_frame(X))
    np.testing.assert_array_equal(found[0], quietly(card(kind).score, X))


def test_freeing_the_monotone_terms_is_a_change_by_hand(tmp_path):
    X, y = rows("tariff", 500)
    model = quick("gamformer", "poisson", monotone={"load": 1}, shape="steps", pairs=0, bands=False)
    made, path = model.fit(X[["load"]], y).rating_table(), tmp_path / "card.csv"
    assert by_hand(edited(made, path, lambda frame: frame)).empty
    freed = edited(made, path, lambda frame: frame[frame["term"] != "(monotone)"])
    assert by_hand(freed)["note"].tolist() == ["It was +1 for load, and is gone."]
