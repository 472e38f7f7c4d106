"""Which method suits a table, when the user leaves that open."""

from typing import Literal

# docs/benchmarks.md has the measurements behind this.
_ROWS_FOR_NAMFORMER = 1_000


def choose_method(n_rows: int) -> tuple[Literal["namformer", "gamformer"], str]:
    """The method, and the reason in a few words."""
    if n_rows < _ROWS_FOR_NAMFORMER:
        return "gamformer", f"about as accurate under {_ROWS_FOR_NAMFORMER:,} rows, and quicker"
    return "namformer", f"usually the more accurate from {_ROWS_FOR_NAMFORMER:,} rows"
