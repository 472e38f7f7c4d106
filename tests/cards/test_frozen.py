"""Cards that a release wrote open whole, and score as they did."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from tests.cards.books import quietly
from tests.cards.freeze import FROZEN

pytestmark = pytest.mark.filterwarnings("error::glassformer.InputWarning")

VERSIONS = sorted(folder.name for folder in FROZEN.iterdir())


def assert_as_frozen(card, version, name):
    expected = json.loads((FROZEN / version / "expected.json").read_text())[name]
    X = pd.read_parquet(FROZEN / version / f"{name}-rows.parquet")
    np.testing.assert_allclose(quietly(card.score, X), expected["scores"], rtol=1e-14)
    table, frozen = card.table.assign(band=card.table["band"].str[:60]), expected["table"]
    assert list(table) == [*frozen, "events", "mark"]
    table = table[list(frozen)]
    tables = (x.sort_values(["term", "band"]) for x in (table, pd.DataFrame(frozen)))
    pd.testing.assert_frame_equal(*(x.reset_index(drop=True) for x in tables), rtol=1e-12)


def cells_of(version, name):
    return pd.read_csv(FROZEN / version / f"{name}.csv", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("name", ["tariff", "points", "districts"])
@pytest.mark.parametrize("kind", ["csv", "xlsx", "pickle"])
def test_a_frozen_card_opens_and_is_written_again(version, name, kind, tmp_path):
    path = FROZEN / version / f"{name}.{kind}"
    card = pickle.loads(path.read_bytes()) if kind == "pickle" else gf.Card.read(path)
    assert_as_frozen(card, version, name)
    card.to_csv(tmp_path / "again.csv")
    assert_as_frozen(gf.Card.read(tmp_path / "again.csv"), version, name)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("column", ["term", "band", "value", "check"])
@pytest.mark.parametrize("ascending", [True, False])
def test_a_card_with_continued_rows_may_be_sorted(version, column, ascending, tmp_path):
    cells = cells_of(version, "districts")
    assert (cells["term"] == "(continued)").sum() > 1
    cells.sort_values(column, ascending=ascending).to_csv(tmp_path / "c.csv", index=False)
    assert_as_frozen(gf.Card.read(tmp_path / "c.csv"), version, "districts")


def test_a_first_version_card_shows_the_changes_that_it_can(tmp_path):
    cells = cells_of("1", "tariff")
    cells.loc[0, "value"] = "3"
    cells[cells["band"] != "very poor"].to_csv(tmp_path / "c.csv", index=False)
    with pytest.warns(gf.InputWarning, match="'grade' has less weight than the others"):
        table = gf.Card.read(tmp_path / "c.csv").table
    assert table.index[table["changed"]].tolist() == [0] and table["value"][0] == 3


def test_a_later_version_is_refused(tmp_path):
    text = (FROZEN / VERSIONS[-1] / "tariff.csv").read_text()
    (tmp_path / "c.csv").write_text(text.replace('""version"": ', '""version"": 9'))
    with pytest.raises(gf.InputError, match="Upgrade glassformer"):
        gf.Card.read(tmp_path / "c.csv")
