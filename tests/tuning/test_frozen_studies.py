"""A study that any release wrote goes on from where it stopped."""

import json
import shutil

import pytest

import glassformer as gf
from glassformer.tuning import trials
from glassformer.tuning.search import Search, run_search, with_best_settings
from tests.frozen.cases import FROZEN, further_tuning_cases, tuning_cases

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


@pytest.mark.parametrize(
    "frozen", sorted(FROZEN.glob("*/*studies/*.study")), ids=lambda x: f"{x.parts[-3]}-{x.stem}"
)
def test_it_resumes_and_keeps_its_trials(frozen, tmp_path, monkeypatch):
    seeds, before = [], json.loads(frozen.read_text())

    def train(*task, on_epoch):
        seeds.append(task[4])
        on_epoch(1, 1e9)

    monkeypatch.setattr(trials, "fit_pack", train)
    path = shutil.copy(frozen, tmp_path)
    case, [trial] = (tuning_cases() | further_tuning_cases())[frozen.stem], before["trials"]
    if frozen.parts[-3] == "2":  # its trial now says what release 0.1 took for granted
        trial["changes"] = {"token_width": None, "periodic": False}
    for count in (2, 3):  # the second time it is in today's form
        study = run_search(*case, Search(count, None, "default", path))
        assert seeds == [before["seed"]] * (count - 1)
        assert vars(study.best) == trial and len(study.trials) == count


def test_a_winner_from_before_narrow_tokens_keeps_its_network(tmp_path):
    estimator, X, y, weight = tuning_cases()["binary"]
    path = shutil.copy(FROZEN / "2" / "studies" / "binary.study", tmp_path)
    study = run_search(estimator, X, y, weight, Search(1, None, "default", path))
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


def test_a_new_study_knows_its_rows_by_their_cells(tmp_path):
    estimator, X, y, _ = further_tuning_cases()["spellings"]
    search = Search(1, 1e-9, "default", tmp_path / "s")
    run_search(estimator, X, y, None, search)
    run_search(estimator, X.astype({"answer": "string", "code": float}), y, None, search)
    # A fit reads both of these as it reads X: one level in two cases, and a pool of rare names.
    for other in X.replace({"answer": {"Yes": "yes"}}), X.replace({"name": {"N100": "N200"}}):
        with pytest.raises(gf.InputError, match="other data"):
            run_search(estimator, other, y, None, search)
