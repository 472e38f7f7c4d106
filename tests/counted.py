"""Counted tables for the tests."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

STUDIES = Path(__file__).parents[2] / "shared" / "studies"


def published(name):
    if not (path := STUDIES / f"{name}_counts.parquet").exists():
        pytest.skip("needs ../shared/studies")
    return pd.read_parquet(path)


def counted_table():
    """Each combination once, with its count `n`. A level and an age have no rows at all."""
    rng = np.random.default_rng(0)
    levels = {"ward": ["unopened", "a", "b", "c"], "age": range(20, 90, 10), "ill": ["no", "yes"]}
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    risk = 1 / (1 + np.exp(-(table["age"] - 50) / 20 - (table["ward"] == "b")))
    n = rng.poisson(40 * np.where(table["ill"] == "yes", risk, 1 - risk))
    has_ill = table["ill"] == "yes"
    return table.assign(
        n=n * (table["ward"] != "unopened") * (table["age"] < 80),
        visits=rng.poisson(1 + 3 * risk),
        years=rng.uniform(0.5, 2, len(table)).round(2),
        days=rng.integers(1, 9, len(table)) + 4 * ~has_ill,
        died=has_ill,
    )


def expand(table, name="n"):
    return table.loc[table.index.repeat(table[name])].drop(columns=name).reset_index(drop=True)
