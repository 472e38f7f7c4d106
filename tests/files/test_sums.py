"""Rows labelled as totals: left out if they add up, and data if they are a level."""

import numpy as np
import pandas as pd
import pytest

from glassformer.common.errors import InputError
from glassformer.files import opening, sums
from glassformer.files.options import FileOptions


@pytest.fixture
def sales():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "region": np.repeat(["North", "South"], 12),
            "town": np.repeat(list("ABCDEF"), 4),
            "year": np.tile([2019, 2020, 2021, 2022], 6),
            "kind": "shop",
            "amount": random.uniform(300, 900, 24).round(2),
        }
    )


def total(rows, **labels):
    return pd.DataFrame([{"amount": round(rows["amount"].sum(), 2)} | labels], columns=rows.columns)


def with_totals(rows, **labels):
    return pd.concat([x for _, own in rows.groupby("town") for x in (own, total(own, **labels))])


def csv(frame, **options):
    return frame.astype({"year": "Int64"}).to_csv(index=False, **options)


@pytest.mark.parametrize("labels", [{"town": "Total"}, {"kind": "Sum"}, {"region": "Итого"}])
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}])
def test_totals_of_groups_are_left_out(table, sales, labels, form):
    found = table(csv(with_totals(sales, **labels), **form))
    assert found.equals(table(csv(sales, **form)))
    assert "6 totals of the rows above, on line 6, line 11" in found.attrs["notes"]


def test_totals_of_totals_are_left_out(table, sales):
    regions = [
        pd.concat([with_totals(own, town="Subtotal"), total(own, region=f"{name} Total")])
        for name, own in sales.groupby("region")
    ]
    report = pd.concat([*regions, total(sales, region="Total, all regions")])
    assert table(csv(report)).equals(table(csv(sales)))


def test_totals_of_rounded_figures_are_left_out(table, sales):
    assert len(table(csv(with_totals(sales, town="Total").round()))) == 24


def test_totals_beside_a_level_that_mentions_one(table, sales):
    sales["kind"] = ["Total loss", "Theft", "Fire"] * 8
    assert table(csv(with_totals(sales, town="Total"))).equals(table(csv(sales)))


def test_totals_beyond_the_rows_that_are_judged(table, sales, monkeypatch):
    monkeypatch.setattr(sums, "_ROWS_JUDGED", 12)
    assert len(table(csv(with_totals(sales, town="Total")))) == 24


def test_a_row_below_totals_knows_its_line(tmp_path, sales):
    (tmp_path / "t.csv").write_text(csv(with_totals(sales, town="Total")))
    place = opening.read_with_places(tmp_path / "t.csv", FileOptions())[1]
    assert [place(row) for row in (3, 4, 8)] == ["line 5", "line 7", "line 12"]


def test_totals_that_do_not_follow_their_rows_are_refused(table, sales):
    above = with_totals(sales, town="Total", year=2022)[::-1]
    with pytest.raises(InputError, match=r"6 rows labelled as a total, on line 2, line 7,.*--skip"):
        table(csv(above))
    assert len(table(csv(above), skip_rows=["2,7,12", "17,22,27"])) == 24
    by_year = [total(own, town="Total", year=year) for year, own in sales.groupby("year")]
    with pytest.raises(InputError, match="4 rows labelled as a total"):
        table(csv(pd.concat([*by_year, sales])))


def test_totals_that_no_longer_add_up_are_refused(table, sales):
    with pytest.raises(InputError, match="6 rows labelled as a total"):
        table(csv(with_totals(sales, town="Total", amount=4000)))


@pytest.mark.parametrize("n_rows", [6, 30, 400])
def test_a_level_called_total_is_data(table, n_rows):
    for seed in range(10):
        random = np.random.default_rng(seed)
        rows = pd.DataFrame(
            {
                "resection": random.choice(["Total", "Subtotal", "Partial", "Wedge"], n_rows),
                "age": random.integers(40, 80, n_rows),
                "nodes": random.poisson(1, n_rows),
                "died": random.integers(0, 2, n_rows),
            }
        )
        found = table(rows.to_csv(index=False))
        assert (len(found), found.attrs["notes"]) == (n_rows, "")
