"""A card's probabilities and grades, and its checks of itself."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.fairness import Cutoff, check_finite
from glassformer.analysis.given import target_of
from glassformer.analysis.periods import period_codes
from glassformer.cards.grades import grade_table, probabilities, scale_of
from glassformer.cards.scorer import Scorer
from glassformer.common.errors import InputError
from glassformer.data.frames.dask_frames import is_partitioned
from glassformer.data.grid.rows import compare_indexes
from glassformer.data.grid.sample import Sample
from glassformer.estimators.partitions import by_partition
from glassformer.estimators.validating import Validating
from glassformer.families.base import ScoredRows
from glassformer.families.classification import Classes


class Grading(Validating):
    _scorer: Scorer

    def predict_proba(self, X: Any) -> np.ndarray:
        """A scorecard's probabilities, from each row's whole points and the scale.

        Parameters
        ----------
        X : table, or one row as a dict or a Series

        Returns
        -------
        ndarray of shape (rows, 2)
            The columns follow `classes_`, and each row sums to one.

        Examples
        --------
        >>> classifier.simplify(X, labels).scorecard("good").predict_proba(X).shape
        (300, 2)
        """
        scale = scale_of(self._scorer.printed, "Probabilities")
        if is_partitioned(X):
            return by_partition(self.predict_proba, X)
        return probabilities(scale, self._scorer.score(self._new_rows(X)))

    def grades(self, X: Any, y: Any, edges: Any, sample_weight: Any = None) -> pd.DataFrame:
        """A scorecard's master scale: rows graded by their expected bad rate, and how they fared.

        Parameters
        ----------
        X : table
        y : array
            A row is bad if its class is not the one that the points go toward.
        edges : list of float
            Rising bad rates. 0 and 1 are added, and a grade holds its lower edge.
        sample_weight : array, optional

        Returns
        -------
        DataFrame
            A row a grade, from the safest: its `rows`, its `expected` and `actual` bad rates, the
            two-sided binomial `p_value` of their difference, its `weight`, and its `cutoff`, the
            least points that it takes. An empty grade has no rates.

        Examples
        --------
        >>> card = classifier.simplify(X, labels).scorecard("good")
        >>> grades = card.grades(X, labels, [0.1, 0.3])
        >>> len(grades), int(grades["rows"].sum())
        (3, 300)
        """
        scale, model = scale_of(self._scorer.printed, "Grades"), self._fitted
        compare_indexes(X, y, sample_weight)
        rows = self._with_target(self._aligned(X), y, sample_weight)
        target = target_of(rows, model.schema.roles)
        score = model.score(self._as_sample(rows).values, target.offset)
        return grade_table(scale, ScoredRows(model.family, target, score), edges)

    def check(
        self, X: Any, y: Any, by: Any = None, sample_weight: Any = None, *, bins: Any = None
    ) -> pd.DataFrame:
        """The card's table, with marks where these rows speak against it by more than chance.

        A band is marked if its outcomes differ from what the card expects, once the book's overall
        level is allowed for. A term is marked `unstable` if its bands' effects differ by period.

        Parameters
        ----------
        X : table
        y : array
        by : name or Series, optional
            What makes the periods: a column of X, or a value for each row.
        sample_weight : array, optional
        bins : int, list or str, optional
            Bands for `by`, as for `evaluate`, such as "year" for a date.

        Returns
        -------
        DataFrame
            `table`, with `test_rows`, `test_events`, `test_actual`, `test_expected`, `p_value` and
            any `period_p_value` before `mark`. The p-values allow for the number of bands and of
            terms, and one under 0.025 is marked. A band of under five rows shows no outcomes.

        Examples
        --------
        >>> tariff = frequency.simplify(X, claims).rating_table()
        >>> marks = tariff.check(X, claims, by=np.arange(300) % 2)["mark"]
        >>> bool(marks.str.contains("unstable").any())
        False
        """
        from glassformer.cards.band_tests import checked_table

        return checked_table(self._scorer, *self._in_periods(X, y, by, sample_weight, bins))

    def _in_periods(
        self, X: Any, y: Any, by: Any, sample_weight: Any, bins: Any
    ) -> tuple[Sample, np.ndarray | None]:
        """The rows that count, and each one's period."""
        given, columns = self._given(X, y, sample_weight, by)
        rows = given.label(given.chunks.first)
        return self._as_sample(rows), period_codes(given, columns, bins)

    def _selecting(self, threshold: Any, cutoff: Any) -> Any:
        printed = self._scorer.printed
        if printed.scale is None or (cutoff is None and threshold is None):
            return super()._selecting(threshold, cutoff)
        if cutoff is None:
            check_finite("threshold", threshold)
            if 0 <= threshold <= 1 or not isinstance(printed.family, Classes):
                return threshold
            cutoff = threshold  # it is no probability
        elif threshold is not None:
            raise InputError("Give a `cutoff` in points or a `threshold`, and not both.")
        check_finite("cutoff", cutoff)
        # Halfway between two totals, so that no rounding decides a row at the cut-off.
        return Cutoff((ceil(cutoff) - 0.5 - printed.scale.at_even_odds) / printed.scale.slope)
