"""Pickles of every release load, and new ones name nothing that may move."""

import copy
import io
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import glassformer as gf
from tests.frozen.cases import FROZEN, assert_gives_what_it_gave, frozen_rows, unfitted_objects

FOLDERS = sorted(FROZEN.glob("*/pickles"))
each_release = pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.parent.name)


def unpickled(path):
    return pickle.loads(path.read_bytes())


def own_classes_named(data):
    named = set()

    class Watching(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    Watching(io.BytesIO(data)).load()
    return {name for name in named if name.startswith("glassformer")}


@each_release
@pytest.mark.parametrize(("file", "read"), [("pickle", unpickled), ("joblib", joblib.load)])
def test_a_fitted_model_gives_what_it_gave(folder, file, read):
    for name, model in read(folder / f"fitted.{file}").items():
        assert_gives_what_it_gave(model, folder, name)


@each_release
def test_a_fitted_model_is_whole_and_can_be_saved_and_refitted(folder, tmp_path):
    models, X = unpickled(folder / "fitted.pickle"), frozen_rows()
    models["gamformer-edited"].save(tmp_path / "m")
    again = gf.load(tmp_path / "m")
    assert (again.family, again.special) == (gf.Tweedie(1.3), {"curve": [-7]})
    assert [edit.action for edit in again._model.edits] == ["monotonize up", "edit"]
    assert np.isfinite(clone(again).fit(X, X.pop("claims")).predict(X)).all()
    assert models["namformer-multiclass"].classes_.tolist() == ["low", "mid", "top"]
    assert models["namformer-distilled"].accuracy_lost_ is not None
    assert_allclose(models["namformer-remainder"].attention(X).sum(axis=1), 1, rtol=1e-5)


@each_release
def test_an_unfitted_object_is_as_it_was_made(folder):
    for path in folder.glob("unfitted-*"):
        found, made = unpickled(path), unfitted_objects()[int(path.stem.split("-")[1])]
        if getattr(made, "network", None) and folder.parent.name == "2":
            made.set_params(network__token_width=None, network__periodic=False)
        assert type(found) is type(made) and repr(found) == repr(made)


def test_a_new_pickle_names_only_public_classes():
    fitted = list(unpickled(FOLDERS[0] / "fitted.pickle").values())
    named = own_classes_named(pickle.dumps([fitted, unfitted_objects()]))
    assert named and named <= {f"glassformer.{name}" for name in gf.__all__}


def test_a_damaged_pickle_is_refused():
    model = gf.load(FROZEN / "2" / "gamformer-gaussian.glass")
    state = model.__getstate__()
    state["_model_file"] = state["_model_file"][:-1] + b"\x55"
    with pytest.raises(gf.InputError, match="in this pickle is damaged"):
        copy.copy(model).__setstate__(state)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["unfitted-2.pickle", "fitted.pickle"])
def test_an_old_pickle_loads_before_anything_is_imported(file):
    program = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"
    subprocess.run([sys.executable, "-c", program, FOLDERS[0] / file], check=True)
