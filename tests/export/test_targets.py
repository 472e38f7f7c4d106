"""Every kind of target and feature reaches every export, or is refused with the reason."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from glassformer import InputError, Quantile
from glassformer.data.frames.frame import as_frame
from glassformer.export.checking.feeding import run_graph
from tests.export.differential.comparing import in_onnx, in_workbooks
from tests.export.differential.models import Batch, Drawn
from tests.export.engines import skipped_if_not_installed
from tests.export.spelled_cases import SPELLED, spelled_case
from tests.export.table_cases import assert_agrees, expected, small
from tests.export.target_cases import TARGETS, target_case
from tests.tables import mixed_table, quick

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::glassformer.InputWarning")]


def as_drawn(number, model, rows, wanted=None):
    return Drawn(number, model, wanted or {}, [Batch(rows, expected(model, rows, **wanted or {}))])


@cache
def postcodes():
    codes = [f"Aé{k} x" for k in range(20_000)]
    model = small(pd.DataFrame({"x": codes * 2}), categorical=["x"])
    assert len(model.effect("x")) >= 20_000
    later = [codes[0], codes[-1], codes[9999].upper(), f"{codes[7]} ", "new", None]
    return model, pd.DataFrame({"x": later})


@pytest.mark.parametrize("name", TARGETS)
def test_sql(engine, name):
    model, rows, wanted = target_case(name)
    found = engine.score(model, rows, **wanted)
    assert list(found) == [*rows, *expected(model, rows, **wanted)]
    assert_agrees(found, model, rows, **wanted)


@pytest.mark.parametrize("name", TARGETS)
def test_onnx(tmp_path, name):
    assert list(in_onnx(as_drawn(0, *target_case(name)), tmp_path)) == []


@pytest.mark.parametrize("name", SPELLED)
def test_spelled_cells_in_onnx(tmp_path, name):
    assert list(in_onnx(as_drawn(0, *spelled_case(name)), tmp_path)) == []


def test_workbooks(tmp_path):
    texts = ["letter case", "accents", "inner spaces", "codes"]
    narrow = ["float32 code", "float32 edge", "float32 levels"]
    cases = [*map(target_case, TARGETS), *map(spelled_case, texts + narrow)]
    with skipped_if_not_installed():
        models = [as_drawn(k, *case) for k, case in enumerate(cases)]
        assert list(in_workbooks(models, tmp_path, most_rows=9)) == []


def test_20_000_levels_in_sql(engine):
    model, rows = postcodes()
    assert_agrees(engine.score(model, rows), model, rows)


def test_20_000_levels_in_onnx_and_a_workbook(tmp_path):
    drawn = as_drawn(0, *postcodes())
    assert list(in_onnx(drawn, tmp_path)) == []
    with skipped_if_not_installed():
        assert list(in_workbooks([drawn], tmp_path, most_rows=6)) == []


@pytest.mark.parametrize("family", ["gaussian", Quantile(0.2)])
def test_a_remainder_in_onnx_with_a_calendar(tmp_path, family):
    X, y = mixed_table(150)
    X["day"] = pd.date_range("2021", periods=150)
    arguments = {"calendar": {"day": ["weekday"]}, "cyclic": {"noise": 2}, "bands": False}
    wanted = {"level": 0.7} if family == "gaussian" else {}
    model = quick("namformer", family, pairs=0, intervals=bool(wanted), **arguments).fit(X, y)
    model.to_onnx(tmp_path / "m.onnx", **wanted)
    found = run_graph(tmp_path / "m.onnx", model.schema_, as_frame(X))
    np.testing.assert_allclose(found, expected(model, X, **wanted), atol=1e-5)


@pytest.mark.parametrize("shape", ["linear", "steps"])
def test_a_value_many_periods_away_keeps_its_place(engine, shape):
    model = small(pd.DataFrame({"x": np.arange(40) / 400}), cyclic={"x": 0.1}, shape=shape)
    rows = pd.DataFrame({"x": [0.5, -0.5, 0.3, -1e-30, 1e9 + 0.03, -1e9 - 0.07, np.nan]})
    assert_agrees(engine.score(model, rows), model, rows)
    with pytest.raises(Exception, match="Column x is too large to place within its period"):
        engine.score(model, rows.assign(x=1e14))


def test_an_interval_is_written_unasked_at_the_usual_level():
    model = target_case("interval")[0]
    assert model.to_sql("sqlite", "t") == model.to_sql("sqlite", "t", level=0.9)
    assert model.to_sql("sqlite", "t") != model.to_sql("sqlite", "t", level=0.8)


@pytest.mark.parametrize(
    ("wanted", "words"), [({"times": [1]}, "survival model"), ({"level": 0.9}, "no prediction int")]
)
def test_outputs_that_a_model_lacks(wanted, words):
    with pytest.raises(InputError, match=words):
        target_case("huber")[0].to_sql("duckdb", "t", **wanted)


def test_a_calendar_in_a_time_zone_is_refused(tmp_path):
    X = pd.DataFrame({"at": pd.date_range("2021", periods=90, freq="5h", tz="Europe/Oslo")})
    model = small(X, calendar={"at": ["hour"]})
    for export in (lambda _: model.to_sql("duckdb", "t"), model.to_onnx, model.to_excel):
        with pytest.raises(InputError, match=r"time zone of 'at' \(Europe/Oslo\)"):
            export(tmp_path / "out")
    assert not list(tmp_path.iterdir())
