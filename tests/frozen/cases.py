"""What is frozen at each release, through the public interface alone. Add cases; change none."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import glassformer as gf

FROZEN = Path(__file__).parent
N_SCORED = 8


def frozen_rows():
    return pd.read_csv(FROZEN / "1" / "rows.csv")


def outputs(model):
    """The numbers that a frozen model must go on giving."""
    rows, effect = frozen_rows()[:N_SCORED], model.effect("line")
    further = {}
    if hasattr(model, "predict_survival"):
        further["survival"] = model.predict_survival(rows, [1.5, 2.5]).to_numpy()
    if getattr(model, "intervals", False):
        further["interval"] = model.predict_interval(rows).to_numpy()
    if model.summary()["edf"].notna().any():
        further["edf"] = model.summary()["edf"].to_numpy(float)
    return further | {
        "prediction": getattr(model, "predict_proba", model.predict)(rows),
        "terms": model.explain(rows).to_numpy(),
        "effect": effect.to_numpy(float),
        "p": model.summary()["p_value"].to_numpy(float),
    }


def assert_gives_what_it_gave(model, folder, name):
    """A later release may add columns after the old ones."""
    expected = json.loads((folder / "expected.json").read_text())[name]
    for part, found in outputs(model).items():
        before = np.array(expected[part], dtype=float)
        is_float32 = model.remainder_share_ and part not in ("effect", "p")  # from networks
        found = found[:, : before.shape[1]] if part == "effect" else found
        np.testing.assert_allclose(found, before, atol=1e-5 if is_float32 else 1e-9, err_msg=part)


def small_network(**arguments):
    network = gf.Transformer(width=4, n_layers=2, head_layers=(4,), tree_bins=2, quantile_bins=2)
    training = gf.Training(max_epochs=3)
    return {"network": network, "training": training, "n_bags": 1, "random_state": 0} | arguments


def pickled_models():
    """Between them they hold a remainder, pairs, edits, a distillation, roles and classes."""
    X = frozen_rows()
    y, pair = X.pop("claims"), [("curve", "colour")]
    three = pd.cut(y.rank(method="first"), 3, labels=["low", "mid", "top"]).astype(str)
    counts = gf.GAMformerRegressor(
        family=gf.Tweedie(1.3), exposure="years", special={"curve": [-7]}, pairs=pair
    ).fit(X, y)
    whole = gf.NAMformerRegressor(**small_network(pairs=pair, monotone={"noise": 1})).fit(X, y)
    paper = gf.NAMformerClassifier(**small_network(n_bags=2, identify="dropout", pairs=0))
    return {
        "gamformer-edited": counts.monotonize("line", 1).edit(
            "colour", counts.effect("colour") / 2
        ),
        "gamformer-binary": gf.GAMformerClassifier(shape="steps").fit(X, (y > 1).astype(int)),
        "namformer-remainder": whole,
        "namformer-distilled": whole.to_additive(X, y),
        "namformer-multiclass": paper.set_params(network__activation="relu").fit(X, three),
    }


def unfitted_objects():
    return [
        gf.NAMformerRegressor(**small_network(family=gf.Tweedie(1.2))),
        gf.GAMformerClassifier(pairs=0),
        gf.Transformer.paper(),
        gf.Training.paper(),
        gf.Tweedie(1.7),
    ]


def tuning_cases():
    """An estimator, X, y and weights for each study. No library's random stream is relied on."""
    X = frozen_rows()
    y, at = X.pop("claims"), np.arange(len(X))
    roles = {"exposure": "years", "groups": "person", "time": "day", "monotone": {"line": 1}}
    plain = small_network(pairs=0, bands=False)
    long = np.arange(1200)
    wide = pd.DataFrame(
        {
            "postcode": [f"P{k % 300 if k < 1100 else k}" for k in long],
            "trade": [f"T{k % 50 if k < 1170 else k}" for k in long],
            "tenure": np.array(["< 1 year", "2 years", "10+ years"])[long % 3],
            "grade": pd.Categorical(np.array(list("CBA"))[long // 7 % 3], list("CBA"), True),
            "share": [f"{k % 90}%" for k in long],
        }
    )
    return {
        "roles": (
            gf.NAMformerRegressor(**plain, **roles, family="poisson"),
            *(X.assign(person=at // 3), y, 1 + at % 3),
        ),
        "binary": (gf.NAMformerClassifier(**plain), X[["curve"]], y > 1, None),
        "multiclass": (gf.NAMformerClassifier(**plain), X, y.clip(upper=2), None),
        "levels": (gf.NAMformerRegressor(**plain), wide, long % 11, None),
    }


def further_tuning_cases():
    """Studies of rows that a later release may read otherwise."""
    X, plain = frozen_rows(), small_network(pairs=0, bands=False)
    y, at = X.pop("claims"), np.arange(len(X))
    spelled = X.assign(
        answer=np.where(at % 17 == 0, "Yes", np.where(at % 2, "yes", "no")),
        name=[f"N{k % 9 if k > 4 else k + 100}" for k in at],
        code=np.where(at < 2, at + 50, at % 4),
        flag=at % 3 == 0,
        born=[f"{1 + k % 28}/{1 + k % 12}/{1950 + k % 40}" for k in at],
    )
    columns = {"categorical": ["code"], "calendar": {"day": ["weekday"]}}
    steps = {"monotone": {"line": 1}, "shape": "steps", "knots": {"noise": [0.0]}}
    lives = pd.DataFrame({"time": 1 + X["noise"].abs().round(1) + 1 / (1 + y), "event": y > 0})
    grades = np.array(["low", "mid", "high"])[y.clip(upper=2)]
    return {
        "spellings": (gf.NAMformerRegressor(**plain, **columns), spelled, y, None),
        "steps": (gf.NAMformerRegressor(**plain, **steps), X, y.where(at != 5, 1e7), None),
        "survival": (gf.NAMformerSurvival(**plain), X, lives, None),
        "entry": (
            gf.NAMformerSurvival(**plain, entry="since"),
            *(X.assign(since=lives["time"] * (at % 5) / 4), lives, at % 7),
        ),
        "postcodes": (
            gf.NAMformerRegressor(**plain, categorical=["band"]),
            *(X.assign(zip=(10115 + 7 * (at % 9)).astype(str), band=(at % 3).astype(str)), y, None),
        ),
        "ordinal": (
            gf.NAMformerClassifier(**plain, ordinal=["low", "mid", "high"]),
            X,
            grades,
            None,
        ),
    }


def pickled_objects():
    """What can be pickled besides estimators."""
    X = frozen_rows()
    y = X.pop("claims")
    lives = pd.DataFrame({"time": 1 + X["noise"].abs().round(1) + 1 / (1 + y), "event": y > 0})
    grades = np.array(["low", "mid", "high"])[y.clip(upper=2)]
    counts = gf.GAMformerRegressor(family="poisson", exposure="years", pairs=0).fit(X, y)
    risk = gf.GAMformerClassifier(pairs=0).fit(X, y > 1)
    survival = gf.GAMformerSurvival(pairs=0).fit(X, lives)
    ordered = gf.GAMformerClassifier(pairs=0, ordinal=["low", "mid", "high"]).fit(X, grades)
    rates, points = counts.simplify(X, y).rating_table(), risk.simplify(X, y > 1).scorecard(False)
    compared = {"counts": (counts, rates, y), "risk": (risk, points, y > 1)}
    compared["survival"] = survival, X["line"].fillna(0), lives
    compared["ordered"] = ordered, gf.GAMformerClassifier(pairs=0).fit(X, grades), grades
    return {
        "cards": {"rates": rates, "points": points},
        "comparisons": {
            name: gf.compare({"new": new, "old": old}, X, target)
            for name, (new, old, target) in compared.items()
        },
        "schema": counts.schema_,
        "family": gf.Quantile(0.8),
    }
