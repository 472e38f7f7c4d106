"""`Card`: a rating table or a scorecard."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from glassformer.analysis.reasons import cells_of
from glassformer.cards.decisions import card_reasons, cutoff_table
from glassformer.cards.marks import marked_table
from glassformer.cards.printed import Printed
from glassformer.cards.rebalancing import rebalanced
from glassformer.cards.scorer import Scorer
from glassformer.cards.words import brief_text, class_label, headline
from glassformer.common.errors import InputError
from glassformer.common.notes import keeping_notes, kept_notes
from glassformer.data.frames.dask_frames import is_partitioned
from glassformer.data.frames.names import Name
from glassformer.data.schema.schema import Schema
from glassformer.estimators.card_history import CardHistory
from glassformer.estimators.fit_weights import require_weights
from glassformer.estimators.grading import Grading
from glassformer.estimators.partitions import by_partition
from glassformer.estimators.rebalancing import Rebalancing
from glassformer.fitting.rebalancing import check_mean, check_rebalancing
from glassformer.model.history import Step, step
from glassformer.model.model import AdditiveModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Card(CardHistory, Rebalancing, Grading):
    """A rating table or a scorecard. It scores from its printed figures alone.

    One comes from a model's `rating_table` or `scorecard`, or from `Card.read`. It never changes:
    to change a figure or an edge, write the card to a file, change that, and read it back.

    Examples
    --------
    >>> card = classifier.simplify(X, labels).scorecard("good")
    >>> card.score(X).shape
    (300,)
    """

    _scorer: Scorer

    def __init__(self) -> None:
        raise TypeError("A Card comes from `rating_table`, `scorecard` or `Card.read`.")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Card":
        """Take back a file from `to_csv` or `to_excel`, with any changes that a person made.

        A gap or an overlap between bands, a repeated level, or a figure that is not valid raises
        an InputError that names the row.

        Parameters
        ----------
        path : path
            CSV, TSV or a workbook, however a spreadsheet saved it.

        Returns
        -------
        Card

        Examples
        --------
        >>> card = classifier.simplify(X, labels).scorecard("good")
        >>> card.to_csv("card.csv")
        >>> np.array_equal(gf.Card.read("card.csv").score(X), card.score(X))
        True
        """
        from glassformer.cards.reading import read_card

        return cls._of(read_card(path).printed)

    @property
    def table(self) -> pd.DataFrame:
        """A row a band: its `term`, `band` and `value`, which is a relativity or points.

        `lower` and `upper` are the value's 95% limits. `weight` is the training exposure or rows,
        and `actual` their mean target: on a scorecard, the bad rate. A scorecard also has `woe`,
        the weight of evidence, and `iv`, the band's part of its term's information value.
        A band of under five rows has no `actual`, `woe` or `iv`.

        A card that was changed by hand has two more columns. `changed` marks the rows, and `fitted`
        is the value that the fit gave, to which the limits belong.

        Last come `events`, the band's count of claims or bads where the card knows it, and `mark`,
        which says if the band is thin or runs against its own experience. `check` adds to that.

        Examples
        --------
        >>> card = classifier.simplify(X, labels).scorecard("good")
        >>> card.table.columns.tolist()[2:]
        ['value', 'lower', 'upper', 'weight', 'actual', 'woe', 'iv', 'events', 'mark']
        """
        return marked_table(self._scorer)

    @property
    def base_rate(self) -> float | None:
        """The prediction for a unit of exposure in every base band. None on a scorecard.

        Examples
        --------
        >>> frequency.simplify(X, claims).rating_table().base_rate > 0
        True
        """
        return self._scorer.printed.base_rate

    def score(self, X: Any) -> np.ndarray:
        """Each row's premium, or its points.

        Parameters
        ----------
        X : table, or one row as a dict or a Series

        Returns
        -------
        array
            The base rate times the relativities and any exposure, or the sum of the points.

        Examples
        --------
        >>> tariff = frequency.simplify(X, claims).rating_table()
        >>> round(float(tariff.score(X).sum() / claims.sum()), 3)
        1.0
        """
        if is_partitioned(X):
            return by_partition(self.score, X)
        return self._scorer.score(self._new_rows(X))

    def reasons(
        self,
        X: Any,
        top: int = 4,
        threshold: float = 0.0,
        wording: Mapping[Name, str] | None = None,
    ) -> pd.DataFrame:
        """The terms that cost each row most, against each term's best band.

        Parameters
        ----------
        X : table
        top : int, default 4
        threshold : float, default 0
            A reason must cost more than this: in points or, on a rating table, as a loading on
            the cheapest band, where 0.1 is 10%.
        wording : dict, optional
            What to call some of the terms, such as {"income": "Income too low"}.

        Returns
        -------
        DataFrame
            `reason_1`, `value_1`, `effect_1`, `reason_2` and so on: the term, the row's own value,
            and the points lost or the loading. They are missing once no term costs enough.

        Examples
        --------
        >>> card = classifier.simplify(X, labels, drop=False).scorecard("good")
        >>> card.reasons(X, top=1, wording={"income": "Income too low"}).columns.tolist()
        ['reason_1', 'value_1', 'effect_1']
        """
        rows = self._new_rows(X)
        cells, index = cells_of(X, rows.frame), rows.frame.index
        reasons = card_reasons(self._scorer, rows.values, cells, top, threshold, wording)
        return reasons if index is None else reasons.set_axis(index)

    def cutoffs(self, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """What each cut-off on a scorecard would approve. A row at the cut-off is approved.

        Parameters
        ----------
        X : table
        y : array
            A row is bad if its class is not the one that the points go toward.
        sample_weight : array, optional

        Returns
        -------
        DataFrame
            A row for each total in X, rising: the `cutoff`, its `approval_rate`, the `bad_rate`
            and `expected_bad_rate` among the approved, the share of `bads_declined`, and the
            count of rows `approved`.

        Examples
        --------
        >>> card = classifier.simplify(X, labels).scorecard("good")
        >>> float(card.cutoffs(X, labels)["approval_rate"].iloc[0])
        1.0
        """
        return cutoff_table(self._scorer, self._labelled_rows(X, y, sample_weight)[1])

    def refit(
        self,
        X: Any,
        y: Any,
        hold: Any = None,
        max_change: float | None = None,
        sample_weight: Any = None,
    ) -> "Card":
        """A new card with the same bands, whose figures move as far as new rows earn.

        The old figures are the prior mean, so noise moves them little, and a clear change is
        followed. Bands that were changed by hand are fitted nearly afresh. A band with no rows
        keeps its figure, and monotone terms stay so. The predicted total is the actual one.

        Parameters
        ----------
        X : table
            The new rows, with any exposure and offset.
        y : array
        hold : name or list of names, optional
            Terms whose figures stay exactly as they are.
        max_change : float, optional
            With 0.1, no row of X moves over 10% more or less than the book does: in its premium
            or, on a scorecard, its odds. That holds for the rounded figures.
        sample_weight : array, optional
            Needed if the fit had weights.

        Returns
        -------
        Card
            With new limits, and the weights and experience of these rows.

        Examples
        --------
        >>> tariff = frequency.simplify(X, claims, drop=False).rating_table()
        >>> new = tariff.refit(X, 2 * claims, hold="region", max_change=0.1)
        >>> round(float(new.score(X).sum() / tariff.score(X).sum()), 2)
        2.0
        """
        from glassformer.cards.refit.card import held_terms, refitted

        require_weights(self._fitted, sample_weight)
        held = held_terms(self._scorer.printed, hold)
        frame, sample = self._labelled_rows(X, y, sample_weight)
        printed = refitted(self._scorer, sample, frame.index, held, max_change)
        return self._after(printed, step("refit", sample, hold=held or None, max_change=max_change))

    def rebalance(
        self, X: Any, y: Any = None, to: float | None = None, sample_weight: Any = None
    ) -> "Card":
        """A new card with another base, whose mean prediction on X is the actual one or `to`.

        On a scorecard every total moves by the same whole number of points, and the scale stays.

        Parameters
        ----------
        X : table
        y : array, optional
        to : float, optional
            In place of y: the mean of `score(X)` or, on a scorecard, the bad rate.
        sample_weight : array, optional
            Needed if the fit had weights.

        Returns
        -------
        Card

        Examples
        --------
        >>> tariff = frequency.simplify(X, claims).rating_table()
        >>> round(float(tariff.rebalance(X, to=0.5).score(X).mean()), 4)
        0.5
        """
        old, mean = self._scorer.printed, to
        check_rebalancing(old.family, y is not None, to)
        if to is not None:
            what = "a mean premium" if old.scale is None else "a bad rate"
            check_mean(to, old.family.valid_range, what)
            mean = 1 - to if old.scale is not None and old.scale.toward else to
        sample, [shift] = self._shift(X, y, mean, sample_weight)
        new = rebalanced(old, shift)
        points = None if old.scale is None else round(shift * old.scale.slope)
        note = None if points is None else f"Every total moved by {points:+} points."
        done = step("rebalance", sample, old=old.base_rate, new=new.base_rate, note=note, to=to)
        return self._after(new, done)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the table, and below it the base rate or scale. `Card.read` takes it back.

        Parameters
        ----------
        path : path

        Examples
        --------
        >>> frequency.simplify(X, claims).rating_table().to_csv("tariff.csv")
        >>> "(base rate)" in pd.read_csv("tariff.csv")["term"].tolist()
        True
        """
        from glassformer.cards.writing import write_card

        write_card(self._scorer, path)

    def to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write a workbook: the whole card on one sheet, and a calculator that reads its figures.

        Parameters
        ----------
        path : path

        Examples
        --------
        >>> tariff = frequency.simplify(X, claims).rating_table()
        >>> tariff.to_excel("tariff.xlsx")
        >>> gf.Card.read("tariff.xlsx").base_rate == tariff.base_rate
        True
        """
        from glassformer.export.workbook.card import write_card_workbook

        write_card_workbook(self._scorer, path)

    def to_sql(self, dialect: str, table: str | Sequence[str]) -> str:
        """One query that yields the table's own columns, and `prediction` or `points`.

        Parameters
        ----------
        dialect : {"duckdb", "sqlite", "postgresql"}
        table : str, or a tuple of a name's parts
            "name" or "schema.name".

        Returns
        -------
        str

        Examples
        --------
        >>> card = classifier.simplify(X, labels).scorecard("good")
        >>> '"points"' in card.to_sql("sqlite", "applicants")
        True
        """
        from glassformer.export.sql.card import card_query

        return card_query(self._scorer, dialect, table)

    def plot(self, term: Name | None = None, ax: "Axes | None" = None) -> "Figure":
        """Each band's figure with its 95% limits and its weight, on one scale for all terms.

        Parameters
        ----------
        term : name, optional
            One term alone. By default the leading twelve are drawn.
        ax : matplotlib Axes, optional
            Where to draw that one term.

        Returns
        -------
        matplotlib Figure

        Examples
        --------
        >>> classifier.simplify(X, labels).scorecard("good").plot().savefig("card.png")
        """
        from glassformer.plots.card import plot_card

        return plot_card(self._scorer, term, ax)

    def report(
        self,
        path: str | os.PathLike[str],
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        by: Any = None,
        bins: Any = None,
    ) -> None:
        """Write the card as one HTML page that works offline.

        Parameters
        ----------
        path : path
        X, y : table and array, optional
            Test rows. They add the card's measures, each band's actual against its expected, and
            a scorecard's cut-offs.
        sample_weight : array, optional
        by, bins : optional
            The test rows' periods, as for `check`, whose marks the page shows.

        Examples
        --------
        >>> frequency.simplify(X, claims).rating_table().report("tariff.html")
        """
        from glassformer.report.card import write_card_report

        is_about_rows = any(each is not None for each in (sample_weight, by, bins))
        if (X is None) != (y is None) or (X is None and is_about_rows):
            raise InputError("A card's report takes both X and y, or no rows at all.")
        if X is None:
            return write_card_report(path, self._scorer, kept_notes())
        with keeping_notes() as notes:
            rows = self._in_periods(X, y, by, sample_weight, bins)
        drift = self._drift_for_a_page(X, y, sample_weight)
        return write_card_report(path, self._scorer, (*kept_notes(), *notes), *rows, drift)

    @property
    def schema_(self) -> Schema:
        """The columns that the card reads.

        Examples
        --------
        >>> card = classifier.simplify(X, labels, drop=False).scorecard("good")
        >>> [feature.name for feature in card.schema_.features]
        ['age', 'income', 'region']
        """
        return self._scorer.schema

    @property
    def target_name_(self) -> Name | None:
        """The name of the model's target, if it had one.

        Examples
        --------
        >>> frequency.simplify(X, claims).rating_table().target_name_ == frequency.target_name_
        True
        """
        return self._scorer.printed.target

    @property
    def classes_(self) -> np.ndarray:
        """A scorecard's two labels.

        Examples
        --------
        >>> classifier.simplify(X, labels).scorecard("good").classes_.tolist()
        ['bad', 'good']
        """
        return np.array(cast(Any, self._scorer.printed.family).classes)

    def __repr__(self) -> str:
        table = brief_text(self._scorer, longest_band=70).to_string(index=False)
        return f"{headline(self._scorer.printed)}\n{table}"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle carries the rows of the card's file, so that it names no inner class."""
        from glassformer.cards.writing import card_frame

        return _from_rows, (card_frame(self._scorer).to_dict("list"),)

    @classmethod
    def _of(cls, printed: Printed) -> "Card":
        card = object.__new__(cls)
        card._scorer = Scorer(printed)
        return card

    def _after(self, printed: Printed, done: Step) -> "Card":
        return self._of(replace(printed, history=(*printed.history, done)))

    @property
    def _fitted(self) -> AdditiveModel:
        return self._scorer.model

    def _favoured(self, toward: Any) -> Any:
        printed = self._scorer.printed
        if toward is None and printed.scale is not None:
            return class_label(printed, printed.scale.toward)
        return toward


def _from_rows(columns: dict[str, list[Any]]) -> Card:
    from glassformer.cards.reading import card_from
    from glassformer.data.frames.frame import as_frame

    return Card._of(card_from(as_frame(pd.DataFrame(columns, dtype=object))).printed)
