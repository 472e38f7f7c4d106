"""What each term is called, what it reads, and finding a term by its name."""

from collections.abc import Sequence

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main

_RESERVED = ("intercept", "offset", "remainder")


def term_names(model: AdditiveModel) -> list[Name]:
    """The mains' and then the pairs' names, with a mark on any that is already taken."""
    features = [feature.name for feature in model.schema.features]
    names = list(features)
    for position, name in enumerate(features):
        if name in _RESERVED:
            names[position] = _unused(name, "feature", names)
    for pair in model.estimate.tables.pairs:
        names.append(_unused(" & ".join(str(features[j]) for j in pair.features), "pair", names))
    return names


def term_features(model: AdditiveModel, position: int) -> tuple[int, ...]:
    """The positions of the one or two features that a term reads."""
    tables = model.estimate.tables
    is_main = position < len(tables.mains)
    return (position,) if is_main else tables.pairs[position - len(tables.mains)].features


def term_axes(model: AdditiveModel, position: int) -> list[tuple[Feature, Axis]]:
    term = model.estimate.tables.terms[position]
    features = [model.schema.features[j] for j in term_features(model, position)]
    return list(zip(features, [term.axis] if isinstance(term, Main) else term.axes, strict=True))


def find_term(model: AdditiveModel, name: Name | Sequence[Name]) -> tuple[int, bool]:
    """A term's position, and whether a pair was named the other way round.

    The name is a term's, a feature's, or two features'.
    """
    terms = term_names(model)
    if not isinstance(name, tuple | list):
        if name in terms:
            return terms.index(name), False
        if name in model.schema.columns or str(name).count(" & ") != 1:
            return model.schema.position(name), False  # type: ignore[arg-type]
        name = str(name).split(" & ")
    features = tuple(model.schema.position(each) for each in name)
    for position in range(len(terms)):
        if (own := term_features(model, position)) in (features, features[::-1]):
            return position, own != features
    pairs = terms[len(model.schema.features) :]
    raise InputError(
        f"The model has no pair of {' and '.join(map(quote, name))}. "
        + (f"Its pairs are {listing(pairs)}. " if pairs else "")
        + "Ask for one at fit with `pairs`."
    )


def _unused(name: Name, mark: str, taken: Sequence[Name]) -> Name:
    while name in taken:
        name = f"{name} ({mark})"
    return name
