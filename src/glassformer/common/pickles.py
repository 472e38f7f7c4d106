"""Keeping pickles loading. A pickle names each class by the module that it lay in."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeVar

Named = TypeVar("Named", bound=type)

# The classes that a pickle of release 0.1 names, in modules that are gone.
_SETTINGS = {"namformer.settings": "Training Transformer"}
_NETWORKS = {
    "namformer.embeddings": "Embeddings",
    "namformer.network": "Network",
    "namformer.transformer": "Encoder _ClsLayer _FullLayer _GatedLayer",
}
_RECORDS = {
    "additive": "",
    "additive.model": "AdditiveModel Distillation Edit Estimate",
    "additive.profiles": "Profile",
    "additive.terms": "Main Pair Tables",
    "additive.uncertainty": "Band Uncertainty",
    "data.axes": "Axis",
    "data.feature": "Feature",
    "data.levels": "LevelIndex",
    "data.roles": "Roles",
    "namformer": "",
    "namformer.ensemble": "Ensemble NetworkRemainder",
}
_GONE = {f"glassformer.{module}": module for module in _SETTINGS | _NETWORKS | _RECORDS}


def public(kind: Named) -> Named:
    """Pickles then name the class as `glassformer.Name`, which holds wherever its source moves."""
    kind.__module__ = "glassformer"
    return kind


class Record:
    """Takes the fields of a class that is gone, for `model_file.old_pickles` to read."""


class _GoneModules:
    """Python asks this finder last, and it answers only for the modules above."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in _GONE else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        gone = _GONE[module.__name__]
        for name in _RECORDS.get(gone, "").split():
            setattr(module, name, Record)
        for name in _NETWORKS.get(gone, "").split():
            setattr(module, name, import_module("torch.nn").Module)  # it can list its weights
        for name in _SETTINGS.get(gone, "").split():
            setattr(module, name, getattr(import_module("glassformer"), name))
        if gone == "additive.model":  # its schema comes next, from what is now a package
            vars(import_module("glassformer.data.schema"))["Schema"] = Record


def find_gone_modules() -> None:
    sys.meta_path.append(_GoneModules())
