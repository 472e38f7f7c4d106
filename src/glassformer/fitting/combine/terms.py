"""One term of the product, from the one or two terms that it is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.fitting.combine.grids import transfer
from glassformer.model.model import Edit
from glassformer.model.profiles import Profile, importance
from glassformer.model.terms import Term
from glassformer.model.uncertainty import FactoredBand, Uncertainty

PRODUCT = "It belongs to a product of two models, whose errors are taken to be independent."
ESTIMATED = "Its weights are estimates: give `combine` X and y to count them."


@dataclass(frozen=True, eq=False)
class Source:
    """A model's term, and the (new cells, its cells) weights that read it on the joint axes."""

    term: Term
    weights: sparse.csr_array

    @classmethod
    def of(cls, term: Term, features: Sequence[Feature], axes: Sequence[Axis]) -> "Source":
        swapped = str(term.features[0].name) != str(features[0].name)
        sides = term.sides[::-1] if swapped else term.sides
        first, *other = (transfer(*x, f, a) for x, f, a in zip(sides, features, axes, strict=True))
        weights = sparse.csr_array(sparse.kron(first, other[0])) if other else first
        if swapped:
            cells = np.arange(weights.shape[1]).reshape(term.values.shape[1::-1])
            weights = weights[:, cells.T.ravel()]
        return cls(term, weights)

    @property
    def values(self) -> np.ndarray:
        return self.weights @ self.term.table.flat

    @property
    def is_one_to_one(self) -> bool:
        """Whether no entry that has rows was split, so that its counts carry over."""
        has_rows = self.term.profile.share.ravel() > 0
        return bool(((self.weights > 0).sum(axis=0)[has_rows] == 1).all())

    def shared_out(self, amounts: np.ndarray, guide: np.ndarray) -> np.ndarray:
        """Each old entry's amount, split among the new ones in proportion to a guide."""
        return guide * (self.weights @ (amounts.ravel() / np.maximum(guide @ self.weights, 1e-300)))


def joint_edit(edit: Edit, position: int, source: Source, values: np.ndarray) -> Edit:
    """The record of a source's edit, as a change to the product's term."""
    before, after = (
        values + (source.weights @ x.reshape(-1, 1) - source.values).reshape(values.shape)
        for x in (edit.before, edit.after)
    )
    return replace(edit, position=position, before=before, after=after)


def joint_profile(
    sources: Sequence[Source], values: np.ndarray, book: Profile, is_counted: bool
) -> Profile:
    """The first source's counts, scaled to the `book`: a profile of the frequency model."""
    first, even = sources[0], np.ones(values.size)
    guide = sources[-1].shared_out(sources[-1].term.profile.share, even) + 1e-12

    def spread(name: str) -> np.ndarray:
        own = getattr(first.term.profile, name) if is_counted else first.term.profile.share
        found = first.shared_out(own, guide).reshape(values.shape[:-1])
        return found * (getattr(book, name).sum() / found.sum())

    share = spread("share")
    return Profile(
        spread("rows"),
        share,
        None if first.term.is_pair else values,
        importance(values.reshape(-1, 1), share.ravel()),
        None if book.exposure is None else spread("exposure"),
    )


def joint_uncertainty(sources: Sequence[Source], has_exact_weights: bool) -> Uncertainty:
    notes = [each.term.uncertainty.note for each in sources]
    note = " ".join(
        filter(None, dict.fromkeys([PRODUCT, *notes, ESTIMATED * (not has_exact_weights)]))
    )
    factors, variance = [], np.zeros((sources[0].weights.shape[0], 1))
    shift = np.zeros(variance.shape)
    for source in sources:
        band = source.term.uncertainty.band
        if not isinstance(band, FactoredBand):
            return Uncertainty(note=note)
        factors.append(band.unit * (source.weights @ band.factor[0]))
        shift += 0 if band.shift is None else band.unit * (source.weights @ band.shift)
        variance += band.unit**2 * (source.weights.power(2) @ band.variance)
    return Uncertainty(FactoredBand(np.hstack(factors)[None], variance, 1.0, shift), note=note)
