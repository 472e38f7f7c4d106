"""Refuses a plain load of release 0.1's pickled settings, and says how to migrate them."""

from glassformer.common.pickles import refuse_old_pickle

__getattr__ = refuse_old_pickle
