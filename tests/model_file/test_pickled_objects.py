"""Cards, comparisons, schemas and families that a release pickled open as they are."""

import json
import pickle

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from glassformer.data.frames.frame import as_frame
from tests.frozen.cases import FROZEN, N_SCORED, frozen_rows

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


@pytest.fixture(params=sorted(FROZEN.glob("*/pickles/objects.pickle")), ids=lambda x: x.parts[-3])
def frozen(request):
    expected = json.loads(request.param.with_suffix(".json").read_text())
    return pickle.loads(request.param.read_bytes()), expected


def test_a_card_scores_as_it_did(frozen):
    objects, expected = frozen
    for name, card in objects["cards"].items():
        assert_allclose(card.score(frozen_rows()[:N_SCORED]), expected[name], rtol=1e-12)


@pytest.mark.parametrize("name", ["counts", "risk", "survival", "ordered"])
def test_a_comparison_has_its_measures(frozen, name):
    objects, expected = frozen
    comparison, before = objects["comparisons"][name], pd.DataFrame(expected[name])
    assert_allclose(comparison.measures[before.columns], before, rtol=1e-6, atol=1e-9)
    assert "Comparison on" in repr(comparison)


def test_a_schema_reads_rows_and_a_family_is_itself(frozen):
    schema, rows = frozen[0]["schema"], frozen_rows()
    colours = schema.apply(as_frame(rows))[:, schema.position("colour")]
    shown = schema.features[schema.position("colour")].display(colours)
    assert shown.fillna("").tolist() == rows["colour"].fillna("").tolist()
    assert "colour" in repr(schema)
    assert frozen[0]["family"] == gf.Quantile(0.8)
