"""Migrating a pickle of release 0.1, which names classes that are gone."""

import os
import pickle
from importlib import import_module
from io import BytesIO
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import joblib
from joblib.numpy_pickle import NumpyUnpickler

from glassformer.estimators.base import AdditiveEstimator
from glassformer.methods.namformer.settings import WIDE_TOKENS, Training, Transformer
from glassformer.model_file.old_pickles import old_model_file

_RECORDS = "additive.model additive.profiles additive.terms additive.uncertainty data.axes "
_RECORDS += "data.feature data.levels data.roles data.schema namformer.ensemble"
_NETWORKS = "namformer.embeddings namformer.network namformer.transformer"


def load_old_pickle(path: str | os.PathLike[str]) -> Any:
    """Open a file that `pickle` or `joblib` wrote with glassformer 0.1.

    Save the result again, and plain `pickle.load` or `joblib.load` opens it from then on. Like
    those, this runs whatever code the file holds, so give it only files that you trust.

    Parameters
    ----------
    path : path
        A pickle of anything that holds estimators, such as a pipeline. joblib may have
        compressed it.

    Returns
    -------
    object
        What was pickled. Its models score as they did.

    Examples
    --------
    >>> import joblib
    >>> _ = joblib.dump(model, "model.joblib")
    >>> gf.load_old_pickle("model.joblib").save("model.glass")
    """
    # joblib reads plain pickles too, but has no argument for another unpickler.
    with patch("joblib.numpy_pickle.NumpyUnpickler", _Migrating):
        return joblib.load(path)


class _Migrating(NumpyUnpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "glassformer.namformer.settings":
            return {"Training": Training, "Transformer": Transformer}[name]
        if (module, name) == ("torch.storage", "_load_from_bytes"):
            return _storage_on_cpu
        # A plain object takes a record's fields, and a plain module can list a network's weights.
        if module in (f"glassformer.{each}" for each in _RECORDS.split()):
            return SimpleNamespace
        if module in (f"glassformer.{each}" for each in _NETWORKS.split()):
            return import_module("torch.nn").Module
        return super().find_class(module, name)

    def load_build(self) -> None:
        """The stack ends with an empty object, and the state that it is about to be given."""
        self.stack[-1] = _todays_state(*self.stack[-2:])
        super().load_build()

    dispatch = NumpyUnpickler.dispatch | {pickle.BUILD[0]: load_build}


def _todays_state(owner: object, state: Any) -> Any:
    if isinstance(owner, Transformer):
        return WIDE_TOKENS | state
    if isinstance(owner, AdditiveEstimator) and "_model" in state:
        state["_model_file"] = old_model_file(state.pop("_model"), state.pop("_description"))
    return state


def _storage_on_cpu(data: bytes) -> Any:
    """The GPU that held a network's weights may not be here."""
    return import_module("torch").load(BytesIO(data), map_location="cpu", weights_only=False)
