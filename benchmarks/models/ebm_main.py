"""EBM without pairs."""

from functools import partial

from benchmarks.models import ebm

fit = partial(ebm.fit, interactions=0)
