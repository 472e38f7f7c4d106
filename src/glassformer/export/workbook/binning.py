"""The formulas that find a typed value's entry, and its fraction of the way to the next."""

from glassformer.data.schema.coordinates import TURN
from glassformer.data.schema.feature import Feature
from glassformer.data.spelling.durations import DAY
from glassformer.data.spelling.serial_days import SERIAL_DAY_OF_1970
from glassformer.export.calendar import SECONDS, part_formula
from glassformer.export.doubts import largest_fraction, special_codes
from glassformer.export.tables_only import Locator
from glassformer.export.workbook.link import formula_in_cell
from glassformer.export.workbook.lookups import OTHER_SPACES, Lookups


def binning_formulas(
    lookups: Lookups, feature: Feature, locator: Locator, typed: str, row: int
) -> tuple[str, str, str, str]:
    """For columns B to E of this row: the value as read, any exact match, entry and fraction."""
    axis, (value, match, entry) = locator.axis, (f"{column}{row}" for column in "BCD")
    if feature.kind == "empty":
        return '""', "0", str(axis.missing + 1), "0"
    if feature.transform is not None:
        # A serial day cannot hold an hour exactly.
        seconds = f"ROUND(({value}-{SERIAL_DAY_OF_1970})*{DAY},3)"
        part = formula_in_cell(part_formula(feature.transform), {SECONDS: seconds})
        read = _read_quantity(lookups, feature.origin, typed)
        return read, f'IF({value}="",0,{part}+1)', f"IF({match}>0,{match},{axis.missing + 1})", "0"
    if feature.kind == "levels":
        found, is_in_doubt = lookups.level_entry(feature, axis, typed, value)
        known = f"IF({match}>0,{match},IF({is_in_doubt},NA(),{axis.unseen + 1}))"
        return _read_text(typed), found, f'IF(TRIM({value})="",{axis.missing + 1},{known})', "0"
    knots, special = lookups.knots(feature, axis), lookups.special_entry(feature, axis, value)
    # A comparison forgives the last digit, which a stored knot may have lost. MATCH does not.
    reached = f"MAX(1,SUMPRODUCT(({knots}<={value})*1))"
    return (
        _read_quantity(lookups, feature, typed),
        special,
        f'IF({value}="",{axis.missing + 1},IF({match}>0,{match},{reached}))',
        _fraction(knots, len(axis.knots), value, entry) if locator.interpolates else "0",
    )


def _read_text(typed: str) -> str:
    text = f'IF(ISLOGICAL({typed}),IF({typed},"true","false"),{typed}&"")'
    for space in OTHER_SPACES:
        spelled = f"CHAR({ord(space)})" if space.isascii() else f'"{space}"'
        text = f'SUBSTITUTE({text},{spelled}," ")'
    return text


def _read_quantity(lookups: Lookups, feature: Feature, typed: str) -> str:
    """A number, empty text for missing, or an error."""
    number = typed
    if feature.period is not None:
        number = f"MOD({typed},{feature.period / (DAY if feature.kind == 'duration' else 1)})"
    if (degrees := feature.degrees) is not None:
        if (west := degrees.west) is not None:
            number = f"{typed}+{TURN}*(({typed}<{west})-({typed}>{west + TURN}))"
        low, high = degrees.limits
        number = f"IF(OR({typed}<{low},{typed}>{high}),NA(),{number})"
    if (largest := largest_fraction(feature)) is not None:
        number = f"IF(ABS({typed})>{largest},NA(),{number})"
    if number != typed:
        for code in special_codes(feature):
            number = f"IF({typed}={code},{typed},{number})"
    if feature.kind == "number":
        number = lookups.unless_missing_code(typed, number)
    otherwise = f'IF({lookups.is_missing(feature, typed)},"",NA())'
    return f"IF(ISLOGICAL({typed}),{typed}*1,IF(ISNUMBER({typed}),{number},{otherwise}))"


def _fraction(knots: str, n_knots: int, value: str, entry: str) -> str:
    left, right = f"INDEX({knots},{entry})", f"INDEX({knots},{entry}+1)"
    return f"IF({entry}<{n_knots},MAX(0,{value}-{left})/({right}-{left}),0)"
