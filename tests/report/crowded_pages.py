"""One page of each kind, with long names, three classes, pairs, and tiny and huge figures."""

import warnings

import numpy as np
import pandas as pd

import glassformer as gf
from glassformer.cli import main
from tests.tables import draw_target, mixed_table, true_score

NAMES = {
    "curve": "Years_since_the_policyholder_first_held_a_full_licence",
    "line": "Annual mileage as it was declared at the latest renewal",
    "colour": "Occupation of the main driver, by the broker's own grouping",
}
LEVELS = {"red": "Self-employed tradesperson with more than one vehicle", "blue": "W" * 45}
CLASSES = {"low": "Withdrawn before any decision", "mid": "Referred_to_a_senior_underwriter"}
KINDS = "classes", "amounts", "scorecard", "tariff", "monitoring", "comparison", "decisions"
PAIRS = [(NAMES["curve"], NAMES["colour"]), (NAMES["curve"], NAMES["line"])]


def write_pages(folder):
    """By kind."""
    X, _ = mixed_table(2400)
    rng, score = np.random.default_rng(1), true_score(X)
    score = score + 0.6 * X["curve"].to_numpy() * (X["colour"] == "red").to_numpy()
    X = X.assign(line=1e5 * X["line"]).replace(LEVELS).rename(columns=NAMES)
    targets = {x: pd.Series(draw_target(rng, score, x)) for x in ("multiclass", "binary", "gamma")}
    targets["multiclass"] = targets["multiclass"].replace(CLASSES)
    targets["tiny"] = 1e-4 * pd.Series(draw_target(rng, score, "gaussian"))
    targets["gamma"] *= 1e7
    paths, old, new = {x: folder / f"{x}.html" for x in KINDS}, slice(1600), slice(1600, None)

    def fit(target, pairs=PAIRS, **arguments):
        has_classes = target in ("multiclass", "binary")
        kind = gf.GAMformerClassifier if has_classes else gf.GAMformerRegressor
        model = kind(pairs=pairs, validation_folds=2, random_state=0, **arguments)
        return model.fit(X[old], targets[target][old].rename("outcome"))

    def command(words, *models, target):
        files = [
            folder / f"the model that was fitted in round {k}.glass" for k in range(len(models))
        ]
        for model, file in zip(models, files, strict=True):
            model.save(file)
        rows = X[new].assign(outcome=targets[target][new], period=np.arange(800) % 4)
        rows.to_csv(folder / "rows.csv", index=False)
        assert main([words[0], *map(str, [*files, folder / "rows.csv", *words[1:]])]) in (0, 3)

    with warnings.catch_warnings(action="ignore"):
        classes, plain, binary = fit("multiclass"), fit("multiclass", 0), fit("binary")
        rows = X[new], targets["multiclass"][new]
        classes.report(paths["classes"], *rows, compare={"the model in use": plain}, examples=3)
        fit("tiny").report(paths["amounts"], X[new], targets["tiny"][new], examples=3)
        for kind, model, y in (
            ("scorecard", binary, "binary"),
            ("tariff", fit("gamma", family="gamma"), "gamma"),
        ):
            simple = model.simplify(X[old], targets[y][old])
            card = simple.scorecard(toward="no") if y == "binary" else simple.rating_table()
            card.report(paths[kind], X[new], targets[y][new])
        limits = ["--by", "period", "--max-psi", "0.01", "--min", "auc=0.99"]
        command(["monitor", *limits, "--report", paths["monitoring"]], classes, target="multiclass")
        command(["compare", "--report", paths["comparison"]], classes, plain, target="multiclass")
        command(
            ["compare", "--report", paths["decisions"]], binary, fit("binary", 0), target="binary"
        )
    return paths
