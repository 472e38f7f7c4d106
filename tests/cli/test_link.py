from pathlib import Path

import pytest

import glassformer
from tests.families.test_log_link import X, y

pytestmark = pytest.mark.slow

FIT = "fit sales.csv --target sales --out m.glass --pairs 0 --no-verbose"


def test_fit_points_out_the_log_and_takes_it_from_a_flag_or_a_file(run, refuse):
    X.assign(sales=y).to_csv("sales.csv", index=False)
    assert "Try --link log" in run(FIT).err
    assert glassformer.load("m.glass").link_ == "identity"
    Path("c.toml").write_text('link = "auto"\n')
    for flags in ("--link log", "--config c.toml"):
        result = run(f"{FIT} {flags}")
        assert "with a log link" in result.out and "--link" not in result.err
        assert glassformer.load("m.glass").link_ == "log"
    assert "--link" in refuse(f"{FIT} --link log --task classification")
    X.assign(sales=9 + X["curve"] + X["noise"] + y / 99).to_csv("sales.csv", index=False)
    assert "--link" not in run(FIT).err
