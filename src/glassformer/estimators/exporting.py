"""The methods that write a fitted model for other systems."""

from collections.abc import Sequence
from os import PathLike

from glassformer.estimators.fitted import Fitted


class Exporting(Fitted):
    def to_sql(self, dialect: str, table: str | Sequence[str]) -> str:
        """One query that yields the table's own columns and the output columns.

        `dialect` is "duckdb", "sqlite" or "postgresql". `table` is "name" or "schema.name"; give
        a tuple of the parts if one holds a dot. The model must have no remainder.
        """
        from glassformer.export.sql.query import scoring_query

        return scoring_query(self._fitted, dialect, table)

    def to_excel(self, path: str | PathLike[str]) -> None:
        """Write a workbook: a sheet a term, and a sheet whose formulas score one row.

        The model must have no remainder.
        """
        from glassformer.export.workbook.book import write_workbook

        write_workbook(self._fitted, path)

    def to_onnx(self, path: str | PathLike[str]) -> None:
        """Write the whole model as an ONNX graph, from raw columns to the output columns."""
        from glassformer.export.onnx import write_onnx

        write_onnx(self._fitted, path)
