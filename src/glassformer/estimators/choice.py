"""Which method suits a table, when the user leaves that open."""

from typing import Literal

# docs/benchmarks.md has the measurements behind this.
_ROWS_FOR_NAMFORMER = 2_000


def choose_method(n_rows: int, n_features: int) -> tuple[Literal["namformer", "gamformer"], str]:
    """The method, and the reason in a few words."""
    if n_rows < _ROWS_FOR_NAMFORMER:
        return "gamformer", f"the table has fewer than {_ROWS_FOR_NAMFORMER:,} rows"
    return "namformer", f"the table has at least {_ROWS_FOR_NAMFORMER:,} rows"
