"""Random schemas and awkward cells score alike everywhere. fuzz/exports.py is the long run."""

from functools import cache

import pytest

from tests.export.differential.comparing import in_onnx, in_sql, in_workbooks
from tests.export.differential.models import draw_model
from tests.export.engines import skipped_if_not_installed

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::glassformer.InputWarning")]

N_SCHEMAS, N_IN_WORKBOOKS = 24, 8
# A time with microseconds on a band's edge, and an infinity below two close knots.
AWKWARD_IN_WORKBOOKS = (83, 167)
AWKWARD_IN_ONNX = (279, 318)  # a level that is a number, written with further zeros


@cache
def models():
    return [draw_model(seed) for seed in range(N_SCHEMAS)]


def test_sql(engine):
    assert [fault for drawn in models() for fault in in_sql(engine, drawn)] == []


def test_onnx(tmp_path):
    every = [*models(), *map(draw_model, AWKWARD_IN_ONNX)]
    assert [fault for drawn in every for fault in in_onnx(drawn, tmp_path)] == []


def test_workbooks(tmp_path):
    with skipped_if_not_installed():
        drawn = [*models()[:N_IN_WORKBOOKS], *map(draw_model, AWKWARD_IN_WORKBOOKS)]
        assert list(in_workbooks(drawn, tmp_path)) == []
