from pathlib import Path

import pytest

from glassformer import Training
from glassformer.cli.fitting.estimator import choose_method


@pytest.mark.parametrize(("n_rows", "method"), [(999, "gamformer"), (1000, "namformer")])
def test_the_choice_turns_at_a_thousand_rows(n_rows, method):
    assert choose_method(n_rows)[0] == method


def test_fit_makes_the_choice_and_says_so(run, homes, monkeypatch):
    homes.sample(1000, replace=True, random_state=0).to_csv(Path("many.csv"), index=False)
    monkeypatch.setattr("glassformer.estimators.namformer.Training", lambda: Training(max_epochs=1))
    out = run("fit many.csv --target price --out m.glass --n-jobs 1").out
    assert "Method: NAMformerRegressor (usually the more accurate from 1,000 rows)" in out
