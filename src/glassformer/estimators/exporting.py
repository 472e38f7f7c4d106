"""The methods that write a fitted model for other systems."""

from collections.abc import Sequence
from os import PathLike

from glassformer.estimators.fitted import Fitted
from glassformer.model.outputs import outputs_of


class Exporting(Fitted):
    def to_sql(
        self,
        dialect: str,
        table: str | Sequence[str],
        *,
        times: Sequence[float] | None = None,
        level: float | None = None,
    ) -> str:
        """One query that yields the table's own columns and the output columns.

        The model must have no remainder. A cell that the query cannot read as `predict` does
        stops it, with the column's name.

        Parameters
        ----------
        dialect : {"duckdb", "sqlite", "postgresql", "spark"}
        table : str or tuple of str
            A table or view, as "name" or "schema.name". Give the parts if one holds a dot.
        times : sequence of float, optional
            For a survival model: adds a column `survival_<time>` for each.
        level : float, optional
            For a model with prediction intervals: the level of `lower` and `upper`, by default 0.9.

        Returns
        -------
        str

        Examples
        --------
        >>> import sqlite3
        >>> database = sqlite3.connect(":memory:")
        >>> _ = X.to_sql("people", database, index=False)
        >>> list(pd.read_sql(model.to_sql("sqlite", "people"), database))
        ['age', 'income', 'region', 'prediction']
        >>> database.close()
        """
        from glassformer.export.sql.query import scoring_query

        outputs = outputs_of(self._fitted, times, level)
        return scoring_query(self._fitted, dialect, table, outputs=outputs)

    def to_excel(
        self,
        path: str | PathLike[str],
        *,
        times: Sequence[float] | None = None,
        level: float | None = None,
    ) -> None:
        """Write a workbook: a sheet a term, and a sheet whose formulas score one row.

        The model must have no remainder.

        Parameters
        ----------
        path : path
            An earlier file there is replaced whole, or not at all.
        times : sequence of float, optional
            For a survival model: adds an output `survival_<time>` for each.
        level : float, optional
            For a model with prediction intervals: the level of `lower` and `upper`, by default 0.9.

        Examples
        --------
        >>> frequency.to_excel("tariff.xlsx")
        >>> list(pd.read_excel("tariff.xlsx", sheet_name=None, engine="calamine"))[:5]
        ['Overview', 'Score', 'Edits', 'Lookups', 'age']
        """
        from glassformer.export.workbook.book import write_workbook

        write_workbook(self._fitted, path, outputs_of(self._fitted, times, level))

    def to_onnx(
        self,
        path: str | PathLike[str],
        *,
        times: Sequence[float] | None = None,
        level: float | None = None,
    ) -> None:
        """Write the whole model as an ONNX graph, from raw columns to the output columns.

        Parameters
        ----------
        path : path
            An earlier file there is replaced whole, or not at all.
        times : sequence of float, optional
            For a survival model: adds an output `survival_<time>` for each.
        level : float, optional
            For a model with prediction intervals: the level of `lower` and `upper`, by default 0.9.

        Examples
        --------
        >>> import onnx
        >>> classifier.to_onnx("credit.onnx")
        >>> [output.name for output in onnx.load("credit.onnx").graph.output]
        ['prediction', 'probability_bad', 'probability_good']
        """
        from glassformer.export.onnx import write_onnx

        write_onnx(self._fitted, path, outputs_of(self._fitted, times, level))
