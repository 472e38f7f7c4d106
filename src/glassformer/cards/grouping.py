"""A model's terms as the rows of a card, before their figures are scaled and rounded."""

from dataclasses import dataclass
from itertools import pairwise, product
from math import inf

import numpy as np
from scipy import sparse

from glassformer.cards.labels import OTHERWISE, Band, pair_label
from glassformer.cards.printed import MOST_LINES
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.columns import cell_text
from glassformer.data.grid.axes import Axis
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.data.schema.feature import Feature
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import Term


@dataclass(frozen=True, eq=False)
class Rows:
    """One term's rows. The entries of a row all have one effect."""

    term: Term
    labels: list[str]
    row: np.ndarray
    """For each entry, or each cell of a pair."""

    @property
    def effect(self) -> np.ndarray:
        return self.term.values.ravel()[self._first]

    @property
    def share(self) -> np.ndarray:
        return self._sums(self.term.profile.share)

    @property
    def weight(self) -> np.ndarray:
        """The exposure or else the rows. Sample weights share the same total out differently."""
        profile = self.term.profile
        counted = self._sums(profile.rows if profile.exposure is None else profile.exposure)
        shared = self.share * counted.sum()
        weight = counted if np.allclose(counted, shared, rtol=1e-9) else shared
        # A lone row's exposure could tell whose it is.
        return np.where(self.is_thin, [float(f"{x:.2g}") for x in weight], weight)

    @property
    def actual(self) -> np.ndarray:
        profile = self.term.profile
        if profile.actual is None:
            return np.full(len(self.labels), np.nan)
        with np.errstate(invalid="ignore"):
            return self._sums(profile.share * profile.actual) / self.share

    @property
    def is_thin(self) -> np.ndarray:
        """Whether a row's mean target would be that of a few people."""
        return self._sums(self.term.profile.rows) < ROWS_FOR_ACTUAL

    def effects_in(self, values: np.ndarray) -> np.ndarray:
        """Each row's effect in another table on the same axes. NaN if its entries differ there."""
        own = values.ravel()[self._first]
        strays = (values[..., 0] != own[self.row]) & (self.term.profile.rows > 0)
        return np.where(self._sums(strays) > 0, np.nan, own)

    def limits(self, base: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The 95% band of each row's effect, less the base's. NaN for a row with no weight."""
        band, unknown = self.term.uncertainty.band, np.where(self.share > 0, 0.0, np.nan)
        if band is None:
            return np.nan * unknown, np.nan * unknown
        entries = sparse.eye_array(self.row.size, format="csr")
        read_out = entries[self._first]
        if base is not None:
            read_out = read_out - entries[np.full(len(self.labels), self._first[base])]
        lower, upper = band.limits(self.term.values, read_out)
        return lower[:, 0] + unknown, upper[:, 0] + unknown

    @property
    def _first(self) -> np.ndarray:
        return np.unique(self.row, return_index=True)[1]

    def _sums(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.row.ravel(), amounts.ravel())


def card_rows(model: AdditiveModel, kind: str) -> tuple[list[Rows], float]:
    """Each term's rows, and the intercept. A column that was empty at fit has no rows."""
    _check_model(model, kind)
    empty = [term for term in model.terms if any(f.kind == "empty" for f in term.features)]
    terms = [_rows(term) for term in model.terms if term not in empty]
    if not terms or sum(len(each.labels) for each in terms) > MOST_LINES:
        raise InputError(f"A card has 1 to {MOST_LINES:,} rows. Call `simplify(X, y)` first.")
    constant = sum(term.values[tuple(a.missing for a in term.table.axes)][0] for term in empty)
    return terms, float(model.tables.intercept[0] + constant)


def _check_model(model: AdditiveModel, kind: str) -> None:
    family = model.family
    if family.card != kind:
        needs = {
            "rating table": 'a log link. Fit with `link="log"`, or with `family="poisson"`, '
            '"gamma" or "tweedie" first',
            "scorecard": "two classes. Fit a classifier to two classes first",
        }[kind]
        other = f", or call `{family.card.replace(' ', '_')}`" if family.card else ""
        raise InputError(f"This model is {family.name}, and a {kind} needs {needs}{other}.")
    first = "Call `simplify(X, y)` first (glassformer simplify)"
    if model.remainder is not None:
        raise InputError(
            f"A card cannot hold this model's remainder. {first}, or `to_additive` if its tables "
            "are in steps already."
        )
    mains = zip(model.term_names, model.tables.mains, strict=False)
    if curves := [name for name, main in mains if len(main.axis.knots) > 1 and not main.axis.steps]:
        raise InputError(
            f"A card holds bands, and this model has curves: {listing(curves)}. "
            f'{first}, or fit with `shape="steps"`.'
        )


def _rows(term: Term) -> Rows:
    values, share = term.values[..., 0], term.profile.share
    if not term.is_pair:
        [(feature, axis)] = term.sides
        bands, row = _bands(feature, axis, values[:, None], share)
        return Rows(term, [band.label(feature) for band in bands], row)
    (first, down), (second, across) = (
        _pair_side(feature, axis, np.moveaxis(values, side, 0), share.sum(axis=1 - side))
        for side, (feature, axis) in enumerate(term.sides)
    )
    if len(first) * len(second) > MOST_LINES:
        raise InputError(f"The pair {quote(term.name)} is too large. Call `simplify(X, y)` first.")
    labels = [pair_label(sides, term.features) for sides in product(first, second)]
    is_listed = (down < len(first))[:, None] & (across < len(second))
    row = np.where(is_listed, down[:, None] * len(second) + across, len(labels))
    return Rows(term, labels + [OTHERWISE] * (not is_listed.all()), row)


def _pair_side(
    feature: Feature, axis: Axis, values: np.ndarray, share: np.ndarray
) -> tuple[list[Band], np.ndarray]:
    """A missing or special value that has no effect is left to the pair's last row."""
    bands, row = _bands(feature, axis, values, share)
    listed = [bool(b.span or b.levels or values[row == k].any()) for k, b in enumerate(bands)]
    renumbered = np.where(listed, np.cumsum(listed) - 1, len(bands))
    return [band for band, kept in zip(bands, listed, strict=True) if kept], renumbered[row]


def _bands(
    feature: Feature, axis: Axis, values: np.ndarray, share: np.ndarray
) -> tuple[list[Band], np.ndarray]:
    """The bands, and each entry's. `values` is (entries, columns)."""
    if len(axis.knots):
        edges = [-inf, *axis.knots[1:].tolist(), inf]
        bands, row = [Band(span) for span in pairwise(edges)], list(range(len(axis.knots)))
    else:
        bands, row = _level_bands(feature, values[: axis.n_levels])
    row += range(len(bands), len(bands) + len(axis.special) + 1)
    bands += [Band(special=(code,)) for code in axis.special]
    if feature.pools_unseen:  # the last entry is never read
        return [*bands, Band(missing=True)], np.array([*row, row[axis.unseen]])
    is_alike = not share[axis.missing] and np.array_equal(values[axis.missing], values[axis.unseen])
    if len(axis.knots) or is_alike:
        return [*bands, Band(missing=True, unseen=not len(axis.knots))], np.array([*row, row[-1]])
    return [*bands, Band(missing=True), Band(unseen=True)], np.array([*row, row[-1] + 1])


def _level_bands(feature: Feature, values: np.ndarray) -> tuple[list[Band], list[int]]:
    """Levels with the same effect share a band. Ordered ones do so only with their neighbours."""
    runs = np.append(0, (np.diff(values, axis=0) != 0).any(axis=1).cumsum())
    keys = runs.tolist() if feature.ordered else [(each + 0.0).tobytes() for each in values]
    words = [[cell_text(level)] for level in feature.levels]
    if feature.pooled or feature.pools_unseen:
        words[-1] = [cell_text(level) for level in feature.pooled]
    groups: dict[object, list[str]] = {}
    for key, own in zip(keys, words, strict=True):
        groups.setdefault(key, []).extend(own)
    number = {key: k for k, key in enumerate(groups)}
    bands = [
        Band(levels=tuple(group), unseen=feature.pools_unseen and key == keys[-1])
        for key, group in groups.items()
    ]
    return bands, [number[key] for key in keys]
