"""`simplify --territories` and `--max-terms`."""

from pathlib import Path

import pytest

import glassformer as gf
from tests.fitting.test_territories import mapped


@pytest.mark.parametrize("flags", ["--territories postcode=10 --max-terms 2", "--config z.toml"])
def test_a_map_becomes_zones(run, flags):
    X, y, _, model, simple = mapped()
    X.assign(claims=y).to_csv("data.csv", index=False)
    model.save("m.glass")
    Path("z.toml").write_text("max_terms = 2\nterritories = {postcode = 10}")
    said = run(f"simplify m.glass data.csv --target claims {flags} --out s.glass").out
    assert "Now part of the territories of 'postcode': 'place'" in said
    assert gf.load("s.glass").predict(X) == pytest.approx(simple.predict(X), rel=0.02)
