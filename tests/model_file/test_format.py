"""A file from a later release is refused by name, and each migration does its one step."""

import copy
import json
from functools import reduce

import numpy as np
import pytest
import safetensors

import glassformer as gf
from glassformer.model_file.migrations import MODEL
from glassformer.storage.archive import Format
from tests.frozen.cases import FROZEN, frozen_rows

TWEEDIE = FROZEN / "2" / "gamformer-tweedie.glass"


def as_written(path):
    """A file's version, content and arrays, before any migration."""
    with safetensors.safe_open(path, "numpy") as file:
        header, names = json.loads(file.metadata()["glassformer"]), file.keys()
        return (
            header["version"],
            header["content"],
            {k: file.get_tensor(k) for k in names},
        )


@pytest.fixture
def load_with(tmp_path):
    """Open a sound file of the newest format, with one value put in its content."""

    def load_with(place, value, original=TWEEDIE):
        gf.load(original).save(path := tmp_path / "m")
        _, content, arrays = as_written(path)
        *parents, key = place
        reduce(lambda node, name: node[name], parents, content)[key] = value
        MODEL.write(path, content, arrays)
        return gf.load(path)

    return load_with


@pytest.mark.parametrize(
    ("place", "value", "part"),
    [
        (["family", "name"], "weibull", "the family 'weibull'"),
        (["family", "link"], "probit", "the link 'probit'"),
        (["family", "link"], "identity", "the link 'identity' for the tweedie family"),
        (["family", "parameters", "shift"], 1, "a field 'shift'"),
        (["triples"], [], "a field 'triples'"),
        (["schema", "features", 1, "logged"], True, "a field 'logged'"),
        (["schema", "roles", "cohort"], "day", "a field 'cohort'"),
        (["description", "estimator"], "GAMformerRanker", "the estimator 'GAMformerRanker'"),
        (["description", "parameters", "depth"], 3, "a parameter 'depth'"),
    ],
)
def test_an_unknown_part_is_named_and_never_passed_over(load_with, place, value, part):
    with pytest.raises(gf.InputError, match=f"has {part}.*Upgrade glassformer"):
        load_with(place, value)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (["family", "parameters", "power"], 2.0),
        (["description", "estimator"], "GAMformerClassifier"),
        (["description", "estimator"], "GAMformerSurvival"),
        (["remainder_share"], "none"),
        (["monotone"], [[0, 2]]),
        (["schema", "features", 0, "kind"], "levels"),
    ],
)
def test_content_that_contradicts_itself_is_refused(load_with, place, value):
    with pytest.raises(gf.InputError, match=r"is damaged|does not know"):
        load_with(place, value)


def test_a_newer_format_is_refused(tmp_path):
    with MODEL.reading(TWEEDIE) as saved:
        Format("model", (*MODEL.migrations, lambda *same: same)).write(tmp_path / "m", *saved)
    with pytest.raises(gf.InputError, match=f"format {MODEL.version + 1}; this release reads"):
        gf.load(tmp_path / "m")


def test_the_step_from_1_gives_the_fields_of_a_file_of_format_2():
    version, content, arrays = as_written(FROZEN / "1" / "namformer.glass")
    content, _ = MODEL.migrations[0](content, arrays)
    _, written, _ = as_written(FROZEN / "2" / "namformer-poisson.glass")
    assert version == 1 and content.keys() == written.keys()
    assert content["remainder"].keys() == written["remainder"].keys()
    assert content["remainder"]["float64"] and not content["remainder"]["network"]["summary"]


@pytest.mark.parametrize(
    ("family", "link", "parameters"),
    [
        ("gaussian", "identity", set()),
        ("poisson", "log", {"power"}),
        ("gamma", "log", {"power"}),
        ("tweedie", "log", {"power"}),
        ("binary", "logit", {"labels", "label_type"}),
        ("multiclass", "softmax", {"labels", "label_type"}),
    ],
)
def test_the_step_from_2_names_the_family_and_keeps_every_number(family, link, parameters):
    version, before, arrays = as_written(FROZEN / "2" / f"gamformer-{family}.glass")
    content, renamed = MODEL.migrations[1](copy.deepcopy(before), dict(arrays))
    saved = content["family"]
    assert (version, saved["name"], saved["link"]) == (2, family, link)
    assert saved["parameters"].keys() == parameters
    assert content["description"]["estimator"] == before["estimator"]
    for name, array in arrays.items():
        assert np.array_equal(renamed[name.replace("/reference", "/centre")], array)


@pytest.mark.parametrize(
    "path", sorted(FROZEN.glob("[12]/namformer*.glass"))[:4], ids=lambda x: x.stem
)
def test_an_old_file_saved_again_is_the_newest_format_and_scores_the_same(path, tmp_path):
    model, rows = gf.load(path), frozen_rows()[:8]
    model.save(tmp_path / "m")
    assert as_written(tmp_path / "m")[0] == MODEL.version
    assert gf.load(tmp_path / "m").explain(rows).equals(model.explain(rows))
