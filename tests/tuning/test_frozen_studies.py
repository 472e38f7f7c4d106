"""A study that any release wrote goes on from where it stopped."""

import json
import shutil

import pytest

import glassformer as gf
from glassformer.tuning import trials
from glassformer.tuning.search import Search, run_search, with_best_settings
from tests.frozen.cases import FROZEN, tuning_cases

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


@pytest.mark.parametrize(
    "frozen", sorted(FROZEN.glob("*/studies/*.study")), ids=lambda x: f"{x.parts[-3]}-{x.stem}"
)
def test_it_resumes_and_keeps_its_trials(frozen, tmp_path, monkeypatch):
    seeds, before = [], json.loads(frozen.read_text())

    def train(*task, on_epoch):
        seeds.append(task[4])
        on_epoch(1, 1e9)

    monkeypatch.setattr(trials, "fit_pack", train)
    path = shutil.copy(frozen, tmp_path)
    study = run_search(*tuning_cases()[frozen.stem], Search(2, None, "default", path))
    assert seeds == [before["seed"]]
    assert [vars(study.best)] == before["trials"] and len(study.trials) == 2


def test_a_study_from_before_narrow_tokens_keeps_its_network(tmp_path):
    estimator, X, y, weight = tuning_cases()["binary"]
    path = shutil.copy(FROZEN / "2" / "studies" / "binary.study", tmp_path)
    for _ in range(2):
        study = run_search(estimator, X, y, weight, Search(2, None, "default", path))
        network = with_best_settings(estimator, study).network
        assert (network.token_width, network.periodic) == (None, False)
    with pytest.raises(gf.InputError, match=r"other settings \(token_width\)"):
        gf.tune(estimator.set_params(network__token_width=4), X, y, weight, study=path)


@pytest.mark.parametrize("column", ["postcode", "trade", "tenure", "grade"])
def test_another_level_in_one_row_is_other_data(column, tmp_path):
    estimator, X, y, _ = tuning_cases()["levels"]
    X.loc[0, column] = X.loc[7, column]
    path = shutil.copy(FROZEN / "2" / "studies" / "levels.study", tmp_path)
    with pytest.raises(gf.InputError, match="other data"):
        gf.tune(estimator, X, y, study=path)
