"""Actual against expected along each of the leading features, on the rows given."""

from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.one_way import OneWay
from glassformer.common.messages import quietly
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.model.model import AdditiveModel
from glassformer.plots.choosing import leading_mains
from glassformer.plots.one_way import plot_one_way, size_for
from glassformer.report.figures import between, shown
from glassformer.report.given_rows import GivenRows
from glassformer.report.pictures import Picture, drawn
from glassformer.report.text_tables import Cell, TextTable

_MOST_LINES = 120
_SIZE = 3.7, 2.3  # inches


@dataclass(frozen=True)
class OneWayCard:
    name: str
    picture: Picture
    is_broad: bool
    table: TextTable
    n_left_out: int
    ratios: dict[str, tuple[float, float, float]]
    """Of the lines that have limits: actual over expected, and those."""

    @property
    def n_astray(self) -> int:
        return sum(lower > 1 or upper < 1 for _, lower, upper in self.ratios.values())

    @classmethod
    def of(cls, model: AdditiveModel, one_way: OneWay) -> "OneWayCard":
        table, n_scores = one_way.table, model.family.n_scores
        names = [labels.name_label(label) for label in one_way.labels for _ in range(n_scores)]
        if n_scores > 1:
            names = [f"{x}: {labels.class_label(model, k % n_scores)}" for k, x in enumerate(names)]
        listed = np.sort(np.argsort(-table["weight"].to_numpy(), kind="stable")[:_MOST_LINES])
        lines = [
            [
                Cell(names[k], x.note),
                f"{x.rows:,}",
                *map(shown, (x.weight, x.actual, x.expected)),
                Cell(shown(x.ratio), between(x.lower, x.upper)),
            ]
            for k, x in zip(listed, table.iloc[listed].itertuples(), strict=True)
        ]
        ratios = table[["ratio", "lower", "upper"]].itertuples(index=False, name=None)
        name, size = labels.name_label(one_way.name), size_for(one_way, *_SIZE)
        return cls(
            name,
            drawn(plot_one_way, model, one_way, size=size),
            size[0] > _SIZE[0],
            TextTable([name, "Rows", "Weight", "Actual", "Expected", "Ratio"], lines),
            len(table) - len(lines),
            {x: own for x, own in zip(names, ratios, strict=True) if np.isfinite(own).all()},
        )


def one_way_cards(model: AdditiveModel, rows: GivenRows | None) -> list[OneWayCard]:
    """A feature of hundreds of levels is passed over, since few would have rows enough."""
    if rows is None or rows.scored is None or len(rows.values) < ROWS_FOR_ACTUAL:
        return []
    mains = [k for k, _ in leading_mains(model) if not model.tables.mains[k].axis.is_wide]
    names = [model.schema.features[k].name for k in mains]
    with quietly():  # the warnings were given once
        found = [OneWay.of(model, rows.frame, rows.scored, name) for name in names]
    return [OneWayCard.of(model, each) for each in found]
