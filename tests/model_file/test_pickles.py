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
OLD = FROZEN / "2" / "pickles"
each_release = pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.parent.name)


def unpickled(path):
    """As users open it: those of release 0.1 alone need the migration."""
    if path.parent == OLD:
        return gf.load_old_pickle(path)
    return joblib.load(path) if path.suffix == ".joblib" else pickle.loads(path.read_bytes())


def own_classes_named(data):
    named = set()

    class Watching(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    Watching(io.BytesIO(data)).load()
    return {name for name in named if name.startswith("glassformer")}


@each_release
@pytest.mark.parametrize("file", ["pickle", "joblib"])
def test_a_fitted_model_gives_what_it_gave(folder, file):
    for name, model in unpickled(folder / f"fitted.{file}").items():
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
        if getattr(made, "training", None):  # these were the defaults when it was pickled
            made.set_params(training__patience=8, training__validation_fraction=0.1)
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


def test_a_migrated_pickle_needs_no_migration_again():
    for name, model in pickle.loads(pickle.dumps(unpickled(OLD / "fitted.joblib"))).items():
        assert_gives_what_it_gave(model, OLD, name)


@pytest.mark.parametrize(
    "file", ["fitted.pickle", "fitted.joblib", "unfitted-0.pickle", "unfitted-3.pickle"]
)
def test_without_the_migration_an_old_pickle_names_it(file):
    unpickled(OLD / file)  # which must leave nothing behind
    with pytest.raises(ImportError, match=r"0\.1.*glassformer\.load_old_pickle\(path\)"):
        joblib.load(OLD / file) if "joblib" in file else pickle.loads((OLD / file).read_bytes())


def test_an_old_pickle_from_a_gpu_opens_on_a_cpu(tmp_path):
    on_cpu = (OLD / "fitted.pickle").read_bytes()
    on_gpu = on_cpu.replace(b"X\x03\0\0\0cpu", b"X\x03\0\0\0mps")  # each tensor's place
    assert on_gpu != on_cpu
    (tmp_path / "old").write_bytes(on_gpu)
    name = "namformer-remainder"
    assert_gives_what_it_gave(gf.load_old_pickle(tmp_path / "old")[name], OLD, name)


def test_load_never_unpickles(tmp_path):
    class Marking:
        def __reduce__(self):
            return open, (str(tmp_path / "mark"), "w")

    (tmp_path / "m.pickle").write_bytes(pickle.dumps(Marking()))
    with pytest.raises(gf.InputError, match="not a glassformer model"):
        gf.load(tmp_path / "m.pickle")
    assert not (tmp_path / "mark").exists()


def test_importing_the_package_installs_no_import_hook():
    program = "import sys; n = len(sys.meta_path); import glassformer; exit(len(sys.meta_path) - n)"
    subprocess.run([sys.executable, "-c", program], check=True)
