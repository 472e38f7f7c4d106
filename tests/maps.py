"""Rows on a map, with a known surface."""

import numpy as np
import pandas as pd

from tests.tables import quick

PLACE = {"place": ("lat", "lon")}


def hill(north, east):
    """By kilometres from the middle."""
    return 2 * np.exp(-((north - 60) ** 2 + (east + 40) ** 2) / 2 / 70**2)


def at(north, east, latitude, longitude):
    """The degrees of points so many kilometres from a middle, on any part of the globe."""
    arc, bearing = np.hypot(north, east) / 6371, np.arctan2(east, north)
    sine, cosine = np.sin(np.radians(latitude)), np.cos(np.radians(latitude))
    up, ahead = np.cos(arc), np.sin(arc) * np.cos(bearing)
    turn = np.degrees(np.arctan2(np.sin(arc) * np.sin(bearing), up * cosine - ahead * sine))
    lat = np.degrees(np.arcsin(up * sine + ahead * cosine))
    return pd.DataFrame({"lat": lat, "lon": (longitude + turn + 180) % 360 - 180})


def hilly(n_rows=500, latitude=45.0, longitude=10.0, seed=0):
    """X with one more feature, y, and the true mean."""
    rng = np.random.default_rng(seed)
    north, east = rng.uniform(-200, 200, (2, n_rows))
    X = at(north, east, latitude, longitude).assign(size=rng.normal(size=n_rows))
    mean = hill(north, east) + 0.5 * X["size"].to_numpy()
    return X, mean + rng.normal(0, 0.3, n_rows), mean


def mapped(method="gamformer", family="gaussian", **arguments):
    return quick(method, family, **{"spatial": PLACE, "pairs": 0} | arguments)


def error(model, X, mean):
    return float(np.sqrt(np.mean((model.predict(X) - mean) ** 2)))
