import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassformer import GAMformerRegressor, Tweedie, load
from tests.tables import mixed_table

FROZEN = Path(__file__).parents[1] / "frozen" / "1"


def frozen_rows():
    return pd.read_csv(FROZEN / "rows.csv")


@pytest.mark.parametrize("name", ["namformer", "namformer-paper", "gamformer"])
def test_a_model_of_format_1_gives_the_terms_it_gave(name):
    model = load(FROZEN / f"{name}.glass")
    expected = json.loads((FROZEN / "terms.json").read_text())[name]
    assert_allclose(model.explain(frozen_rows()[:8]), expected, atol=1e-9)
    assert len(model.summary()) == 6 and model.validation_scores_["deviance"] > 0


@pytest.mark.parametrize("name", ["bins", "rows"])
def test_a_checkpoint_of_format_1_writes_the_tables_it_wrote(name):
    X = frozen_rows()
    model = GAMformerRegressor(checkpoint=FROZEN / f"{name}.safetensors").fit(X, X.pop("claims"))
    expected = json.loads((FROZEN / "terms.json").read_text())[name]
    assert_allclose(model.explain(X[:8]), expected, atol=1e-4)


def test_the_file_holds_the_parameters_of_the_fit(tmp_path):
    model = GAMformerRegressor(family=Tweedie(1.2), categorical=np.array(["colour"]))
    model.fit(*mixed_table(50, "tweedie")).set_params(family__power=1.7).save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert (model.family, loaded.family) == (Tweedie(1.7), Tweedie(1.2))
    assert loaded.categorical == ["colour"]
