"""A map's counts and picture show no single row's position."""

import numpy as np
import pandas as pd

from tests.maps import hilly, mapped


def test_a_row_that_lies_alone_leaves_no_mark():
    X, y, _ = hilly(400)
    X.loc[0, ["lat", "lon"]] = 48.7312, 14.2871
    model = mapped().fit(X, y)
    table, profile = model.effect("place"), model._fitted.terms[-1].profile
    rows = table["rows"][table["rows"] > 0]
    assert rows.min() >= 3 and rows.sum() == len(X)
    assert rows.index.get_level_values("lat").max() < 47.5
    assert ((profile.share > 0) == (profile.rows > 0)).all()
    for coordinate in model._fitted.terms[:2]:
        assert np.allclose(coordinate.profile.share * len(X), coordinate.profile.rows)
    knots = pd.Series(np.concatenate([level.to_numpy() for level in table.index.levels]))
    assert knots.equals(knots.round(3)) and not knots.isin(X.loc[0, ["lat", "lon"]]).any()
