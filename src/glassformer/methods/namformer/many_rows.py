"""NAMformer on more rows than its networks may see.

The networks learn a remainder from a sample, beside the very terms that all the rows chose. The
tables are then solved for again on all rows, with that remainder as an offset.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glassformer.data.grid.axes import MOST_DENSE_LEVELS
from glassformer.data.grid.sample import Sample, at_most
from glassformer.data.grid.splits import Split, inner_splits, splits_by_rank
from glassformer.families.base import Family
from glassformer.families.objective import deviation
from glassformer.gam.fit import Gam
from glassformer.gam.structure import Structure
from glassformer.gam.tables import as_tables
from glassformer.gam.terms.tensor import Tensor
from glassformer.methods.draft import Draft, Fold
from glassformer.methods.namformer.direct import direct_gam
from glassformer.model.tables import Tables
from glassformer.partitions.arrays import kept

_HELD_OUT = 0.2


def beyond_the_limit(
    sample: Sample, family: Family, structure: Structure, most: int, draft: Callable[..., Draft]
) -> Draft:
    """`draft` fits the networks to a sample in memory, with a structure."""
    [split] = splits_by_rank(sample, 1, _HELD_OUT) or inner_splits(
        sample, 1, _HELD_OUT, np.random.default_rng(0), family.strata
    )
    gam, seen = direct_gam(sample, family, structure), split.train[at_most(most, len(split.train))]
    some = draft(sample.take(seen), structure=_with_terms_of(gam, structure))
    if some.remainder is None:
        return Draft(tables := as_tables(gam), kept(tables.score(sample.values)), gam=gam)
    rest = kept(some.remainder.score(sample.values))
    whole = _beside(gam, rest, structure)
    tables = as_tables(whole)
    score, weight = kept(tables.score(sample.values) + rest), sample.target.weight
    if gam.priors_owe_little_to_any_fifth:
        alone, beside = gam.if_fitted_to(split.train), whole.if_fitted_to(split.train)
    else:
        alone = direct_gam(sample.take(split.train), family, structure)
        beside = _beside(alone, rest[split.train], structure)
    fold, _ = _fold(as_tables(beside), rest, split, sample, family)
    _, fold_tables = _fold(as_tables(alone), 0.0, split, sample, family)
    share = min((deviation(rest, weight) / (deviation(score, weight) or np.inf)) ** 2, 1.0)
    note = f"The networks saw {len(seen):,} of the rows, and the tables all {len(sample):,}."
    return Draft(tables, score, [fold], some.remainder, share, gam, {}, fold_tables, note)


def _with_terms_of(gam: Gam, structure: Structure) -> Structure:
    """Or the remainder would take what only the many rows can show of a table."""
    axes = {j: x for j, x in enumerate(gam.rows.axes) if len(x.knots)}
    pairs = [term.features for term in gam.terms if isinstance(term, Tensor)]
    named = [
        (i, j)
        for i, j in pairs
        if (i, j) in structure.named_pairs
        or max(gam.rows.axes[k].n_levels for k in (i, j)) <= MOST_DENSE_LEVELS
    ]
    return replace(structure, axes=axes, pairs=tuple(named) or 0)


def _beside(gam: Gam, rest: np.ndarray, structure: Structure) -> Gam:
    """The networks have no say in a fixed effect, which is signed."""
    objective = gam.objective.shifted(rest / (gam.objective.scale or 1.0)).kept()
    moved = gam.at(gam.terms, gam.tables, objective)
    free = [k for k in range(len(gam.terms)) if k not in structure.fixed]
    return moved.updated(free, moved.among(free).solved())


def _fold(
    tables: Tables, rest: np.ndarray | float, split: Split, sample: Sample, family: Family
) -> tuple[Fold, Tables]:
    """In balance on its training rows."""
    score, train = kept(tables.score(sample.values) + rest), sample.target.take(split.train)
    shift = family.balance(train.value, train.weight, (score + sample.base)[split.train])
    return Fold(split, score + shift), tables.shifted(shift)
