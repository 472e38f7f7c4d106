"""Where a pickle of release 0.1 looks for a fitted model. It is told how to migrate."""

from glassformer.common.pickles import refuse_old_pickle

__getattr__ = refuse_old_pickle
