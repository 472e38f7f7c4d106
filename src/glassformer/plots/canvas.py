"""A figure with axes for some layouts, and room for every level's name."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from glassformer.plots import style, ticks
from glassformer.plots.layouts import Curves, Grid
from glassformer.plots.rulers import Ruler

_INCHES_A_LEVEL, _MARGIN = 0.2, 1.0


def new_axes(
    layouts: Sequence[Curves | Grid], n_columns: int, width: float, height: float
) -> list[Axes]:
    """The size is one panel's. A panel that needs more takes a row to itself."""
    rows: list[list[Curves | Grid]] = []
    was_wide = False
    for layout in layouts:
        is_wide = n_columns > 1 and _width(layout) > 1.1 * width
        if not rows or is_wide or was_wide or len(rows[-1]) == n_columns:
            rows.append([])
        rows[-1].append(layout)
        was_wide = is_wide
    whole = max(n_columns * width, *map(_width, layouts))
    spans = [n_columns if _width(row[0]) > 1.1 * width else 1 for row in rows]
    sizes = [
        [_heights(layout, whole * span / n_columns, height) for layout in row]
        for row, span in zip(rows, spans, strict=True)
    ]
    bodies, names = ([max(size[k] for size in row) for row in sizes] for k in (0, 1))
    figure = style.new_figure(whole, sum(bodies) + sum(names) + 0.6)
    grid = figure.add_gridspec(len(rows), n_columns, height_ratios=bodies)
    return [
        figure.add_subplot(grid[down, across : across + span])
        for down, (row, span) in enumerate(zip(rows, spans, strict=True))
        for across in range(len(row))
    ]


def _length(ruler: Ruler) -> float:
    return 0 if ruler.is_scale or ruler.is_crowded else _INCHES_A_LEVEL * len(ruler.points)


def _width(layout: Curves | Grid) -> float:
    if isinstance(layout, Curves):
        return _length(layout.ruler) + _MARGIN
    names = ticks.depth(layout.up, max(_length(layout.up), 3), is_across=False)
    return max(1.2 * _length(layout.across), 2) + names + 1.5 * _MARGIN


def _heights(layout: Curves | Grid, width: float, least: float) -> tuple[float, float]:
    """Of a panel, and of the names beneath it."""
    if isinstance(layout, Curves):
        return least, ticks.depth(layout.ruler, 0.775 * width)
    return max(least, 1.3 * _length(layout.up)), ticks.depth(layout.across, 0.62 * width)
