"""Refuses a plain load of a release 0.1 pickle, and says how to migrate it."""

from glassformer.common.pickles import refuse_old_pickle

__getattr__ = refuse_old_pickle
