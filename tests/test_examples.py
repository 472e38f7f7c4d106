"""Every example in a docstring runs, in an empty folder, with only the names that a reader has.

Those are `np`, `pd`, `gf` and the example names that docs/api/index.rst lists. Pick one docstring
with `pytest tests/test_examples.py -k explain`.
"""

import ast
import copy
import doctest
import re
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import glassformer as gf

SOURCE = Path(__file__).parents[1] / "src" / "glassformer"
OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
MODELS = {
    "model": (lambda: gf.GAMformerRegressor(random_state=0), "y"),
    "classifier": (lambda: gf.GAMformerClassifier(random_state=0), "labels"),
    "frequency": (lambda: gf.GAMformerRegressor(family="poisson", random_state=0), "claims"),
    "survival": (lambda: gf.GAMformerSurvival(random_state=0), "outcome"),
}


def example_rows():
    rng, n_rows = np.random.default_rng(0), 300
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "income": rng.lognormal(10.5, 0.4, n_rows).round(-2),
            "region": rng.choice(["north", "south", "east"], n_rows),
        }
    )
    region = X["region"].map({"north": 0.4, "south": 0.0, "east": -0.4})
    score = (X["age"] - 49) / 30 + 0.8 * (np.log(X["income"]) - 10.5) + region
    good = 2 * score + rng.logistic(size=n_rows) > -0.5
    rows = {
        "X": X,
        "y": (100 + 20 * score + rng.normal(0, 5, n_rows)).rename("y"),
        "labels": pd.Series(np.where(good, "good", "bad"), name="labels"),
        "claims": pd.Series(rng.poisson(np.exp(score / 1.5)), name="claims"),
    }
    life, end = rng.exponential(5 * np.exp(-score)), rng.uniform(2, 10, n_rows)
    years = np.minimum(life, end).round(2).clip(0.01)
    return rows | {"outcome": pd.DataFrame({"years": years, "died": life <= end})}


@cache
def fitted(name):
    (estimator, target), rows = MODELS[name], example_rows()
    return estimator().fit(rows["X"], rows[target])


def docstrings(node, path, prefix):
    """Those with examples. Reading the source imports nothing, and leaks no private name."""
    if ">>>" in (text := ast.get_docstring(node) or ""):
        yield doctest.DocTestParser().get_doctest(text, {}, prefix, str(path), node.body[0].lineno)
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield from docstrings(child, path, f"{prefix}.{child.name}")


def all_examples():
    for path in sorted(SOURCE.rglob("*.py")):
        if ">>>" in (source := path.read_text()):
            module = ".".join(path.relative_to(SOURCE).with_suffix("").parts)
            yield from docstrings(ast.parse(source), path, module)


@pytest.mark.slow
@pytest.mark.parametrize("examples", list(all_examples()), ids=lambda examples: examples.name)
def test_example(examples, empty_folder):
    words = set(re.findall(r"\w+", "".join(each.source for each in examples.examples)))
    examples.globs = {"np": np, "pd": pd, "gf": gf} | example_rows()
    examples.globs |= {name: copy.copy(fitted(name)) for name in words & MODELS.keys()}
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=OPTIONS).run(
        examples, out=report.append
    )
    plt.close("all")
    if outcome.failed:
        pytest.fail("".join(report), pytrace=False)
