"""The formulas that find a typed value's entry, and its fraction of the way to the next."""

from glassformer.data.schema.feature import Feature
from glassformer.export.tables_only import Locator
from glassformer.export.workbook.lookups import Lookups


def placing_formulas(
    lookups: Lookups, feature: Feature, locator: Locator, typed: str, row: int
) -> tuple[str, str, str, str]:
    """For columns B to E of this row: the value as read, any exact match, entry and fraction."""
    axis, (value, match, entry) = locator.axis, (f"{column}{row}" for column in "BCD")
    if feature.kind == "empty":
        return '""', "0", str(axis.missing + 1), "0"
    if feature.kind == "levels":
        otherwise = f"IF({lookups.is_missing(feature, value)},{axis.missing + 1},{axis.unseen + 1})"
        read = f'IF(ISLOGICAL({typed}),IF({typed},"true","false"),{typed}&"")'
        found = lookups.level_entry(feature, axis, value)
        return read, found, f"IF({match}>0,{match},{otherwise})", "0"
    knots = lookups.knots(feature, axis)
    special = lookups.special_entry(feature, axis, value) if axis.special else "0"
    # A comparison forgives the last digit, which a stored knot may have lost. MATCH does not.
    reached = f"MAX(1,SUMPRODUCT(({knots}<={value})*1))"
    return (
        _read_quantity(lookups, feature, typed),
        special,
        f'IF({value}="",{axis.missing + 1},IF({match}>0,{match},{reached}))',
        _fraction(knots, len(axis.knots), value, entry) if locator.interpolates else "0",
    )


def _read_quantity(lookups: Lookups, feature: Feature, typed: str) -> str:
    """A number, empty text for missing, or an error."""
    number = lookups.unless_missing_code(typed) if feature.kind == "number" else typed
    otherwise = f'IF({lookups.is_missing(feature, typed)},"",NA())'
    return f"IF(ISLOGICAL({typed}),{typed}*1,IF(ISNUMBER({typed}),{number},{otherwise}))"


def _fraction(knots: str, n_knots: int, value: str, entry: str) -> str:
    left, right = f"INDEX({knots},{entry})", f"INDEX({knots},{entry}+1)"
    return f"IF({entry}<{n_knots},MAX(0,({value}-{left})/({right}-{left})),0)"
