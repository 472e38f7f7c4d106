"""The simulation of NAMformer's appendix E, whose true effects are known."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

SHAPES = (
    lambda x: 3 * x,
    lambda x: (x - 1) ** 2,
    lambda x: np.sin(5 * x),
    lambda x: np.sqrt(np.exp(x)),
    lambda x: np.abs(x - 1),
    lambda x: np.abs(x - np.sin(5 * x)),
    lambda x: np.sign(x) * np.sqrt(np.abs(x)),
    lambda x: 2**x - x**2,
    lambda x: x**3 - 3 * x,
    lambda x: np.exp(x + 1e-6),
)
LEVEL_EFFECTS = (
    {"A": 0.5, "B": -0.5, "C": 0.0},
    {"D": 1.0, "E": -1.0},
    {"F": 0.2, "G": -0.2, "H": 0.1, "I": -0.1},
)
NOISE = 0.1


def simulate(n_rows: int, n_numeric: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    numbers = rng.random((n_rows, n_numeric))
    X = pd.DataFrame(numbers, columns=[f"x{j + 1}" for j in range(n_numeric)])
    y = numbers.prod(axis=1) + rng.normal(0, NOISE, n_rows)
    y += sum(shape(column) for shape, column in zip(SHAPES, numbers.T, strict=False))
    for j, effects in enumerate(LEVEL_EFFECTS):
        X[f"c{j + 1}"] = rng.choice(list(effects), n_rows)
        y += X[f"c{j + 1}"].map(effects).to_numpy()
    return X, y


def true_effects(X: pd.DataFrame) -> pd.DataFrame:
    """Each numeric feature's effect on these rows, centred, with its share of the product."""
    names = [name for name in X if name.startswith("x")]
    effects = pd.DataFrame(
        {
            name: shape(X[name]) + X[name] / 2 ** (len(names) - 1)
            for name, shape in zip(names, SHAPES, strict=False)
        }
    )
    return effects - effects.mean()


def r2_of_terms(terms: pd.DataFrame, X: pd.DataFrame) -> list[float]:
    """Each numeric feature's R² against its true effect. The terms are not rescaled."""
    return [r2_score(truth, terms[name]) for name, truth in true_effects(X).items()]


def shape_r2(model: Any, X: pd.DataFrame) -> list[float]:
    return r2_of_terms(model.explain(X), X)
