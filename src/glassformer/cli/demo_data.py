"""The demo's data: effects of several shapes, and one interaction for a pair to hold."""

import numpy as np
import pandas as pd

_DISTRICTS = {"Airport": -45, "Hillside": 25, "Old Town": 60, "Riverside": 35, "Suburbs": 0}


def house_sales(n_rows: int = 3000) -> pd.DataFrame:
    return _draw_sales(n_rows, seed=0)


def other_sales() -> pd.DataFrame:
    """Test rows, which the fit never sees."""
    return _draw_sales(1000, seed=1)


def _draw_sales(n_rows: int, seed: int) -> pd.DataFrame:
    """Prices are in thousands."""
    random = np.random.default_rng(seed)
    area = random.lognormal(4.6, 0.35, n_rows).round()
    built = random.integers(1900, 2024, n_rows)
    distance = random.gamma(2, 1, n_rows).round(2)
    district = random.choice(list(_DISTRICTS), n_rows, p=[0.1, 0.2, 0.15, 0.2, 0.35])
    garden = random.random(n_rows) < 0.4
    energy = np.where(random.random(n_rows) < 0.1, np.nan, random.integers(20, 100, n_rows))
    day = random.integers(0, 5 * 365, n_rows)
    price = (
        330
        + 160 * np.log(area / 100)
        + 55 * ((built - 1965) / 60) ** 2
        + 70 * np.exp(-distance)
        + pd.Series(district).map(_DISTRICTS).to_numpy()
        + garden * (20 + 90 * np.log(area / 100))
        + np.where(np.isnan(energy), -15, 25 * (energy >= 70))
        + 60 * np.sin(day / 900)
        + random.normal(0, 25, n_rows)
    )
    return pd.DataFrame(
        {
            "area_m2": area.astype(int),
            "year_built": built,
            "km_to_station": distance,
            "district": district,
            "garden": np.where(garden, "yes", "no"),
            "energy_score": pd.array(energy, dtype="Int64"),
            "sold": np.datetime64("2019-01-01") + day,
            "price": price.round(1),
        }
    )
