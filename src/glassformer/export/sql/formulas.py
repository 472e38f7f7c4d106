"""A formula as an SQL expression."""

from collections.abc import Mapping

from glassformer.export.sql.dialect import Dialect
from glassformer.export.tables_only import SMALLEST_LOG
from glassformer.families.formulas import Formula, Leaf, Operation, translate
from glassformer.families.links import LARGEST_LOG_MEAN


def formula_in_sql(sql: Dialect, formula: Formula, known: Mapping[Leaf, str]) -> str:
    """`known` spells every leaf that is not a number. None of them may be NULL."""

    def apply(operation: Operation, operands: list[str]) -> str:
        match operation:
            case "+" | "-" | "*" | "/":
                return "(" + f" {operation} ".join(operands) + ")"
            case "max":
                return sql.greatest(operands)
            case "min":
                return sql.least(operands)
            case "exp":
                capped = sql.least([*operands, sql.number(LARGEST_LOG_MEAN)])
                return f"exp({sql.greatest([capped, sql.number(SMALLEST_LOG)])})"
            case "floor" | "ceil":
                return sql.rounded(operation, operands[0])
            case "log":
                return f"ln({operands[0]})"
            case "power":
                return f"power({', '.join(operands)})"

    return translate(formula, lambda x: sql.number(x) if isinstance(x, float) else known[x], apply)
