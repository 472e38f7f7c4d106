"""Every export scores a map as `predict` does, whichever way its longitudes are written."""

import duckdb
import numpy as np
import openpyxl
import pytest

from glassformer import InputError
from glassformer.data.frames.frame import as_frame
from glassformer.estimators.exporting import outputs_of
from glassformer.export.checking.check import check_export
from tests.export.engines import open_engine, skipped_if_not_installed
from tests.maps import hilly, mapped


@pytest.fixture(scope="module")
def across_the_meridian():
    X, y, _ = hilly(300, -17, 180)
    X.loc[:3, "lat"], X.loc[4:7, "lon"] = np.nan, -999
    model, new = mapped(special={"lon": [-999]}).fit(X, y), X[:24].copy()
    new.loc[16:, "lon"] %= 360
    return model, new


@pytest.mark.parametrize(
    "kind",
    ["sqlite", "duckdb", "onnx"]
    + [pytest.param(kind, marks=pytest.mark.slow) for kind in ("postgresql", "xlsx")],
)
def test_an_export_agrees_with_predict(across_the_meridian, kind, tmp_path):
    (model, new), path = across_the_meridian, tmp_path / f"model.{kind}"
    if kind in ("onnx", "xlsx"):
        (model.to_onnx if kind == "onnx" else model.to_excel)(path)
    outputs = outputs_of(model._fitted, None, None)
    with skipped_if_not_installed():
        assert check_export(model._fitted, outputs, as_frame(new), kind, path).agrees
    if kind == "xlsx":
        assert openpyxl.load_workbook(path).sheetnames[4:] == ["size", "place"]


def test_a_query_stops_at_a_latitude_past_90(across_the_meridian):
    model, new = across_the_meridian
    with open_engine("duckdb") as engine, pytest.raises(duckdb.Error, match="lat should hold deg"):
        engine.score(model, new.assign(lat=91.0))
    with pytest.raises(InputError, match="'lat' lies outside"):
        model.predict(new.assign(lat=91.0))
