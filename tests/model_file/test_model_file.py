import json

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_equal
from safetensors.numpy import load_file
from sklearn.base import clone

from glassformer import GAMformerRegressor, Tweedie, load
from glassformer.methods.gamformer.checkpoint import load_checkpoint, weights_of
from tests.frozen import cases
from tests.frozen.cases import assert_gives_what_it_gave, frozen_rows
from tests.tables import mixed_table

FROZEN = cases.FROZEN / "1"


@pytest.mark.parametrize("name", ["namformer", "namformer-paper", "gamformer"])
def test_a_model_of_format_1_gives_the_terms_it_gave(name):
    model = load(FROZEN / f"{name}.glass")
    expected = json.loads((FROZEN / "terms.json").read_text())[name]
    assert_allclose(model.explain(frozen_rows()[:8]), expected, atol=1e-9)
    assert len(model.summary()) == 6 and model.validation_scores_["deviance"] > 0


@pytest.mark.parametrize("name", ["1/bins", "1/rows", "3/bins"])
def test_an_old_checkpoint_opens_with_every_weight_and_fits(name):
    path, X = cases.FROZEN / f"{name}.safetensors", frozen_rows()
    assert_equal(weights_of(load_checkpoint(path, torch.device("cpu"))), load_file(path))
    y = X.pop("claims")
    own, shipped = (GAMformerRegressor(checkpoint=x, pairs=0).fit(X, y) for x in (path, None))
    assert np.isfinite(own.predict(X)).all() and (own.predict(X) != shipped.predict(X)).any()


@pytest.mark.parametrize(
    "path", sorted(FROZEN.parent.glob("[!1]/*.glass")), ids=lambda x: f"{x.parent.name}-{x.stem}"
)
def test_a_model_of_a_later_format_gives_what_it_gave(path):
    assert_gives_what_it_gave(load(path), path.parent, path.stem)


def test_a_model_of_format_1_can_be_changed_and_saved_again(tmp_path):
    model, rows = load(FROZEN / "namformer.glass"), frozen_rows()
    assert (model.pairs, model.bands, model.network.summary) == (0, False, False)
    assert model.summary()["p_value"].isna().all()
    model.save(tmp_path / "whole")
    assert_allclose(load(tmp_path / "whole").predict(rows), model.predict(rows))
    model.to_additive(rows).monotonize("line", 1).save(tmp_path / "tables")
    assert load(tmp_path / "tables").predict(rows).min() > 0


def test_knots_given_as_an_array_of_dates_are_saved(tmp_path):
    X, cuts = frozen_rows(), np.array(["2020-01-20", "2020-02-10"], "M8[ns]")
    model = GAMformerRegressor(knots={"day": cuts}, shape="steps").fit(X, X.pop("claims"))
    model.save(tmp_path / "m")
    again = clone(load(tmp_path / "m")).fit(X, frozen_rows()["claims"])
    assert list(again.effect("day").index[1:]) == list(cuts)


def test_the_file_holds_the_parameters_of_the_fit(tmp_path):
    model = GAMformerRegressor(family=Tweedie(1.2), categorical=np.array(["colour"]))
    model.fit(*mixed_table(50, "tweedie")).set_params(family__power=1.7).save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert (model.family, loaded.family) == (Tweedie(1.7), Tweedie(1.2))
    assert loaded.categorical == ["colour"]
