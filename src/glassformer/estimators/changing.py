"""The methods that make a new model from a fitted one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from glassformer.analysis.edited_values import read_edited_values
from glassformer.cards import making
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.names import Name, NameIndex
from glassformer.data.grid.entries import read_values
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.targets import role_groups
from glassformer.estimators.card import Card
from glassformer.estimators.fit_weights import require_weights
from glassformer.estimators.partitioned_rows import stored
from glassformer.estimators.recording import Recording, dropped_note, edit_step
from glassformer.fitting.constraints import read_direction
from glassformer.fitting.pipeline import to_tables
from glassformer.fitting.simplify.areas import Areas, read_areas
from glassformer.fitting.simplify.bins import CardSpec
from glassformer.fitting.simplify.model import simplify_model
from glassformer.model.edits import edit_term, keep_total, monotonize_main
from glassformer.model.history import step
from glassformer.model.model import AdditiveModel
from glassformer.model_file.parameters import restore_parameter
from glassformer.partitions.runner import Runner


class Changing(Recording):
    def to_additive(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """A new model with no remainder: the tables, refitted on X to approximate the whole.

        Pass the training rows, or as many like them. Monotone, edited, fixed and random terms, and
        straight lines, stay as they are.
        With y, the predicted total becomes the actual one. Without, it stays the same.
        `accuracy_lost_` says what the remainder was worth on rows that the fit held out.

        Parameters
        ----------
        X : table
        y : array, optional
        sample_weight : array, optional
            Needed if the fit had weights.

        Returns
        -------
        estimator

        Examples
        --------
        >>> model.to_additive(X, y).remainder_share_
        0.0
        """
        require_weights(self._fitted, sample_weight)
        if y is None:
            sample = self._unlabelled_rows(X, sample_weight)
        else:
            sample = self._labelled_rows(X, y, sample_weight)[1]
        tables = to_tables(self._fitted, sample, has_targets=y is not None)
        return self._with(tables, step("to_additive", sample))

    def simplify(
        self,
        X: Any,
        y: Any,
        max_bands: int = 8,
        min_share: float | Literal["auto"] = "auto",
        digits: int = 2,
        drop: bool = True,
        sample_weight: Any = None,
        max_terms: int | None = None,
        territories: Mapping[Name, int] | None = None,
    ) -> Self:
        """A new model of tables only, in a few steps a feature, refitted on X and y.

        Edges and groups of levels are chosen by the loss. Monotone constraints, ordered levels,
        special codes, missing values, `knots` and edits are kept. A pair becomes a table of at
        most three bands by three, or is dropped. `accuracy_lost_` says what it cost on these rows,
        unless the model has a remainder, which would be flattered by them. Fixed and random effects
        stay as they are, so a fixed number must have no more values than `max_bands`.

        Parameters
        ----------
        X : table
            The training rows, or as many like them.
        y : array
        max_bands : int, default 8
            The most bands or groups a feature, besides its special codes and missing.
        min_share : float or "auto", default "auto"
            The least share of the weight or exposure in a band. "auto" is 0.05, except in a column
            where one value has over 90%, such as a rare flag or an amount that is nearly always
            zero. There it is 0.05 of the other rows, and at least 50 rows' worth.
            With "auto", a thinner band of 10 rows' worth or more stays if it clearly differs.
        digits : int, default 2
            The significant digits of an edge. A column such as a year gets the more that it needs.
        drop : bool, default True
            Leave out the terms that are too weak to earn their rows.
        sample_weight : array, optional
            Needed if the fit had weights.
        max_terms : int, optional
            The most terms, each chosen by what it adds to the others. A pair counts as one, and
            needs both of its features. Territories and fixed, random and edited terms stay.
        territories : dict, optional
            The most zones for a column of X, as in {"postcode": 10}. The model need not have used
            it. The zones replace all terms that are constant within its levels, and a `spatial`
            map. Every level in X is then named, however rare, and a new one gets the average.
            If places differ no more than by chance, there are no zones.

        Returns
        -------
        estimator
            Ready for `rating_table` or `scorecard`. Its 95% bands are optimistic, since the same
            rows chose the steps, and it has no p-values.

        Examples
        --------
        >>> simple = model.simplify(X, y, max_bands=3, drop=False)
        >>> len(simple.effect("age")) <= 3
        True
        >>> len(model.simplify(X, y, max_terms=1).summary())
        1
        """
        require_weights(self._fitted, sample_weight)
        spec = CardSpec(max_bands, min_share, digits, drop, self._fixed_knots(), max_terms)
        sample, row_names, areas = self._rows_to_simplify(X, y, sample_weight, territories)
        simple = simplify_model(self._fitted, sample, spec, row_names, areas)
        settings: dict[str, Any] = {
            "max_bands": max_bands,
            "min_share": min_share,
            "digits": digits,
            "drop": drop,
        }
        zones = {each.feature.name: each.most for each in areas} or None
        settings |= {"max_terms": max_terms, "territories": zones}
        done = step("simplify", sample, note=dropped_note(self._fitted, simple), **settings)
        return self._with(simple, done)

    def _rows_to_simplify(
        self, X: Any, y: Any, sample_weight: Any, territories: Any
    ) -> tuple[Sample, Any, list[Areas]]:
        model, groups = self._fitted, self._fitted.schema.roles.groups
        random = [x.name for x in model.schema.features if x.role == "random"]
        ties = {"groups": groups, "random": random, "territories": territories}
        source, (X, y, sample_weight) = self._in_pieces(X, y, sample_weight, **ties)
        if source is not None:
            return *stored(source, model, X, Runner(getattr(self, "n_jobs", None))), []
        frame, sample = self._labelled_rows(X, y, sample_weight)
        if groups is not None:
            target = replace(sample.target, groups=role_groups(frame, groups)[0])
            sample = replace(sample, target=target)
        return sample, frame.index, read_areas(territories, frame, model.schema)

    def edit(
        self,
        feature: Any,
        values: pd.DataFrame | pd.Series,
        *,
        X: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """A new model in which a feature's table, or a pair's, has other values.

        `values` is a changed copy of `effect(feature)`, or of its `effect` column. Only the rows
        whose effect was changed move. With `X`, all then move alike to keep the total on X.

        Parameters
        ----------
        feature : name, or a pair of names
        values : DataFrame or Series
            On the link scale.
        X : table, optional
        sample_weight : array, optional
            X's, if the fit had weights.

        Returns
        -------
        estimator

        Examples
        --------
        >>> effect = model.effect("region")
        >>> effect.loc["north", "effect"] = effect.loc["south", "effect"]
        >>> edited = model.edit("region", effect)
        >>> edited.effect("region")["effect"].nunique()
        2
        """
        model = self._fitted
        position, swapped = model.find_term(feature)
        table = read_edited_values(model, position, swapped, values)
        return self._with_total(edit_term(model, position, table), X, sample_weight)

    def monotonize(
        self, feature: Name, direction: int, *, X: Any = None, sample_weight: Any = None
    ) -> Self:
        """A new model with the nearest table that never falls (+1) or never rises (-1).

        The predicted total stays the same: on the training rows or, with `X`, on those.

        Parameters
        ----------
        feature : name
        direction : {+1, -1}
        X : table, optional
        sample_weight : array, optional
            X's, if the fit had weights.

        Returns
        -------
        estimator

        Examples
        --------
        >>> model.monotonize("age", +1).effect("age")["effect"].is_monotonic_increasing
        True
        """
        model = self._fitted
        position = model.schema.position(feature)
        direction = read_direction(model.schema.features[position], model.family, direction)
        _require_only_reader(model, position)
        return self._with_total(monotonize_main(model, position, direction), X, sample_weight)

    def rating_table(self, base: Mapping[Name, Any] | None = None, digits: int = 3) -> Card:
        """The model as a base rate and rounded relativities. It needs a log link, and steps.

        After rounding, the base rate is set so that the training rows' total stays the model's.

        Parameters
        ----------
        base : dict, optional
            For some features, a value or a band's label, such as {"region": "north", "age": 40}.
            That band's relativity is 1. By default it is the band with most exposure.
        digits : int, default 3
            The decimals of a relativity.

        Returns
        -------
        Card

        Examples
        --------
        >>> tariff = frequency.simplify(X, claims, drop=False).rating_table({"age": 40})
        >>> tariff.table.columns.tolist()
        ['term', 'band', 'value', 'lower', 'upper', 'weight', 'actual', 'events', 'mark']
        """
        card = making.rating_table(self._fitted, base, digits)
        return Card._of(self._recorded(card, "rating_table", base=base, digits=digits))

    def scorecard(
        self, toward: Any, points: float = 600, odds: float = 50, pdo: float = 20
    ) -> Card:
        """The model in whole points, which add up. It needs two classes, and steps.

        Parameters
        ----------
        toward : label
            The class that more points make likelier: usually the good one.
        points : float, default 600
            The total at which the odds of that class are `odds`.
        odds : float, default 50
            50 means 50 to 1.
        pdo : float, default 20
            The points that double the odds.

        Returns
        -------
        Card

        Examples
        --------
        >>> card = classifier.simplify(X, labels).scorecard("good")
        >>> card.table.columns.tolist()[-4:], card.score(X).dtype
        (['woe', 'iv', 'events', 'mark'], dtype('int64'))
        """
        card = making.scorecard(self._fitted, toward, points, odds, pdo)
        scale = {"points": points, "odds": odds, "pdo": pdo}
        return Card._of(self._recorded(card, "scorecard", toward=toward, **scale))

    @property
    def accuracy_lost_(self) -> float | None:
        """How much `simplify`, or dropping the remainder, raised the deviance: 0.02 is 2%.

        It is None if nothing was measured.

        Examples
        --------
        >>> model.accuracy_lost_ is None, model.simplify(X, y).accuracy_lost_ is None
        (True, False)
        """
        distillation = self._fitted.distillation
        return None if distillation is None else distillation.accuracy_lost

    def _fixed_knots(self) -> dict[int, np.ndarray]:
        """The `knots` as they were at fit, for the features that the model still has."""
        schema = self._fitted.schema
        given = restore_parameter(self._description.parameters.get("knots")) or {}
        names = NameIndex([feature.name for feature in schema.features])
        found = {}
        for name, knots in given.items():
            own = f"x{name}" if not schema.named and isinstance(name, int) else name
            # Codes that were numbers at fit may since have become territories.
            if own in names and schema.features[j := names.position(own)].kind != "levels":
                values = list(knots) if isinstance(knots, list | tuple) else [knots]
                found[j] = np.unique(read_values(schema.features[j], values))
        return found

    def _with_total(self, edited: AdditiveModel, X: Any, sample_weight: Any) -> Self:
        sample = None
        if X is not None:
            require_weights(self._fitted, sample_weight)
            sample = self._unlabelled_rows(X, sample_weight)
            edited = keep_total(edited, self._fitted, sample)
        return self._with(edited, edit_step(edited, sample))


def _require_only_reader(model: AdditiveModel, feature: int) -> None:
    """Otherwise a monotone table would not make the score monotone."""
    name = quote(model.schema.features[feature].name)
    pairs = [term.name for term in model.terms if term.is_pair and feature in term.positions]
    remainder, refit = model.remainder, "fit again with `monotone`"
    if pairs:
        raise InputError(
            f"{name} cannot be made monotone while it is in a pair ({listing(pairs)}): {refit}."
        )
    if remainder is not None and feature in remainder.features:
        raise InputError(
            f"{name} cannot be made monotone while the remainder reads it: "
            f"call `to_additive` first, or {refit}."
        )
