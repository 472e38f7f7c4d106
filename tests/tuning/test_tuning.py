import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest

import glassformer as gf
from glassformer.methods.namformer.settings import check_training, check_transformer
from glassformer.tuning import advice, spaces
from glassformer.tuning import trials as trial_module
from glassformer.tuning.search import Search, run_search
from glassformer.tuning.study import Trial
from glassformer.tuning.trial_setup import TrialSetup
from tests.tables import mixed_table, quick

pytestmark = pytest.mark.slow

X, y = mixed_table(120)


def small(family="gaussian", epochs=2, **arguments):
    return quick("namformer", family, epochs, **{"pairs": 0, "bands": False} | arguments)


def search(estimator, X=X, y=y, weight=None, trials=2, timeout=None, space="default", study=None):
    return run_search(estimator, X, y, weight, Search(trials, timeout, space, study))


def outcomes(study):
    return [(each.changes, each.state, each.losses) for each in study.trials]


@pytest.fixture
def trainings(monkeypatch):
    """The arguments of each pack that is trained."""
    calls, fit_pack = [], trial_module.fit_pack
    monkeypatch.setattr(
        trial_module, "fit_pack", lambda *a, **k: calls.append(a) or fit_pack(*a, **k)
    )
    return calls


def test_it_mends_poor_settings_and_leaves_the_estimator_alone(tmp_path):
    random = np.random.default_rng(0)
    y = X["curve"] * X["noise"]
    given = small(training=gf.Training(max_epochs=8, learning_rate=1e-6), random_state=random)
    before = repr(given), random.bit_generator.state
    model = gf.tune(given, X, y, trials=3)
    assert (repr(given), random.bit_generator.state) == before
    assert not given.__sklearn_is_fitted__()
    assert model.training.learning_rate >= 1e-3
    assert model.training.max_epochs == 8
    assert model.tuning_["gain"] > model.tuning_["needed"]
    assert model.score(X, y) > given.fit(X, y).score(X, y) + 0.1
    model.save(tmp_path / "m.glass")
    assert gf.load(tmp_path / "m.glass").network == model.network


def test_a_winner_by_luck_does_not_replace_the_settings(monkeypatch):
    run_trial = trial_module.run_trial

    def flattered(setup, changes, *rest):
        trial = run_trial(setup, changes, *rest)
        return replace(trial, losses=[loss / 2 for loss in trial.losses]) if changes else trial

    monkeypatch.setattr(trial_module, "run_trial", flattered)
    model = gf.tune(small(), X, y, trials=3)
    assert (model.network, model.training) == (gf.Transformer(), gf.Training(max_epochs=2))
    assert (model.tuning_["trials"], model.tuning_["changes"]) == (3, {})
    assert model.tuning_["gain"] < model.tuning_["needed"]


def test_the_first_trial_is_the_estimators_own_even_outside_the_space(trainings):
    network = gf.Transformer(width=9, n_heads=3)
    study = search(small("multiclass", network=network), y=mixed_table(120, "multiclass")[1])
    assert [call[3][0] == network for call in trainings] == [True, False]
    assert [each.state for each in study.trials] == ["complete"] * 2


def test_trials_respect_groups_time_exposure_and_weights(trainings):
    rows = np.arange(120)
    table = X.assign(person=rows // 4, day=rows, years=1 + rows % 2)
    roles = {"groups": "person", "time": "day", "exposure": "years"}
    search(small("poisson", **roles), table, mixed_table(120, "poisson")[1], 1 + rows % 3, trials=1)
    [(sample, objective, places, *_)] = trainings
    train, held_out = places[0].split
    assert train.max() < held_out.min()
    assert not set(train // 4) & set(held_out // 4)
    assert len(sample.features) == 4
    assert objective.weight / objective.weight[0] == pytest.approx((1 + rows % 2) * (1 + rows % 3))


def test_a_survival_model_is_tuned(tmp_path):
    from glassformer.estimators.survival import NAMformerSurvival

    start = NAMformerSurvival(training=gf.Training(max_epochs=2), n_bags=1, pairs=0, bands=False)
    outcome = np.c_[np.exp(-y), np.arange(120) % 4 > 0]
    assert gf.tune(start, X, outcome, trials=2, study=tmp_path / "s").score(X, outcome) > 0.6
    with pytest.raises(gf.InputError, match="other data"):
        gf.tune(start, X, outcome[::-1], trials=2, study=tmp_path / "s")


def test_a_monotone_feature_bypasses_the_network_as_in_a_fit(trainings):
    search(small(monotone={"line": +1}), trials=1)
    [(sample, *_)] = trainings
    assert [feature.name for feature in sample.features] == ["curve", "colour", "noise"]
    assert sample.settled.std() > 0.2


@pytest.mark.parametrize("name", spaces.SPACES)
def test_every_proposal_is_valid_and_the_sampler_learns(name):
    space, own, finished = spaces.SPACES[name], (gf.Transformer(), gf.Training()), []
    for seed in range(30):
        [changes] = advice.propose(space, spaces.as_fields(own), finished, 1, seed)
        network, training = spaces.changed(own, changes)
        check_transformer(network), check_training(training)
        finished.append(Trial(changes, "complete", [abs(np.log(training.learning_rate / 1e-3))], 0))
    losses = [each.losses[0] for each in finished]
    assert np.median(losses[-12:]) < np.median(losses[:8]) / 1.5


def test_the_papers_space_trains_as_the_paper_does(trainings):
    search(small(epochs=1, identify="dropout"), X[:30], y[:30], trials=1, space="paper")
    [(*_, (_, training), _, _)] = trainings
    assert (training.optimizer, training.patience) == ("adamw", 15)
    assert training.learning_rate < 1e-3
    assert 0.1 < training.feature_dropout < 0.5


def test_a_trial_behind_the_median_is_pruned(trainings):
    study = search(small(epochs=7, identify="dropout"), trials=1)
    [(*parts, seed, _)], [first] = trainings, study.trials
    problem = TrialSetup(*parts, seed, "cpu")
    for factor, state, epochs in [(0.5, "pruned", 5), (2.0, "complete", 7)]:
        others = [replace(first, losses=[loss * factor for loss in first.losses])] * 4
        result = trial_module.run_trial(problem, {}, others, np.inf)
        assert (result.state, result.losses) == (state, first.losses[:epochs])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_diverged_trial_is_passed_over():
    diverging = small(training=gf.Training(max_epochs=2, learning_rate=1e30))
    study = search(diverging)
    assert study.trials[0].state == "diverged"
    assert study.best is study.trials[1]
    with pytest.raises(gf.InputError, match="diverged in every trial"):
        gf.tune(diverging, X, y, trials=1)


def test_a_search_that_was_stopped_resumes_as_if_it_had_not_been(tmp_path, monkeypatch, trainings):
    path, unbroken, counted = tmp_path / "s", search(small(), trials=3), trial_module.fit_pack

    def stop_in_the_third(*arguments, **named):
        if len(trainings) == 3 + 2:
            raise KeyboardInterrupt
        return counted(*arguments, **named)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trial_module, "fit_pack", stop_in_the_third)
        search(small(), trials=3, study=path)
    assert outcomes(search(small(n_bags=2), trials=3, study=path)) == outcomes(unbroken)
    assert len(trainings) == 3 + 3
    assert list(tmp_path.iterdir()) == [path]


def test_without_a_random_state_a_resumed_study_keeps_its_split(tmp_path, trainings):
    for trials in (1, 2):
        search(small(random_state=None), trials=trials, study=tmp_path / "s")
    first, second = (call[2][0].split.held_out.tolist() for call in trainings)
    assert first == second


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": y + (np.arange(120) == 7)}, "other data"),
        ({"X": X.drop(columns="noise")}, "other data"),
        ({"weight": 1 + np.arange(120)}, "other data"),
        ({"estimator": small(monotone={"line": 1})}, r"other settings \(monotone"),
        ({"space": "paper"}, r"other settings \(space\)"),
        ({"estimator": small(epochs=3)}, r"other settings \(max_epochs\)"),
        ({"estimator": small(random_state=1)}, r"other settings \(random_state\)"),
    ],
)
def test_a_study_refuses_another_problem(tmp_path, change, message):
    path = tmp_path / "s"
    search(small(), study=path, timeout=1e-9)
    before = path.read_bytes()
    with pytest.raises(gf.InputError, match=message):
        search(**{"estimator": small(), "study": path} | change)
    assert path.read_bytes() == before


def test_one_search_never_overwrites_anothers_trials(tmp_path, monkeypatch):
    path, fit_pack = tmp_path / "s", trial_module.fit_pack

    def meanwhile(*arguments, **named):
        monkeypatch.undo()
        search(small(), trials=2, study=path)
        return fit_pack(*arguments, **named)

    monkeypatch.setattr(trial_module, "fit_pack", meanwhile)
    with pytest.raises(gf.InputError, match="Another search"):
        search(small(), trials=1, study=path)
    assert len(json.loads(path.read_text())["trials"]) == 2


def test_a_file_that_is_no_whole_study_is_left_alone(tmp_path):
    path = tmp_path / "s"
    search(small(), study=path, timeout=1e-9)
    whole = path.read_text()
    for text in ("a,b\n1,2\n", "[]", whole[:-9], json.dumps(json.loads(whole) | {"trials": [1]})):
        path.write_text(text)
        with pytest.raises(gf.InputError, match="damaged"):
            search(small(), study=path)
        assert path.read_text() == text


def test_time_runs_out_in_the_middle_of_a_trial(trainings):
    search(small(), trials=1)
    [(*parts, seed, _)] = trainings
    assert trial_module.run_trial(TrialSetup(*parts, seed, "cpu"), {}, [], 0.0) is None
    with pytest.warns(gf.InputWarning, match="No trial finished"):
        assert gf.tune(small(), X, y, timeout=1e-9).network == gf.Transformer()


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (gf.GAMformerRegressor(), {}, "nothing to tune"),
        (gf.NAMformerRegressor, {}, "not a class"),
        (small(monotone={"absent": 1}), {}, "absent"),
        (small(n_bags=0), {}, "n_bags"),
        (small(device="abacus"), {}, "abacus"),
        (small(), {"trials": 0}, "trials"),
        (small(), {"timeout": -1}, "timeout"),
        (small(), {"space": "wide"}, "space"),
        (small(), {"study": 3}, "study"),
        (small(), {"study": "no/such/folder/s"}, "does not exist"),
    ],
)
def test_mistakes_are_refused_before_any_training(estimator, arguments, message, trainings):
    with pytest.raises(gf.InputError, match=message):
        gf.tune(estimator, X, y, **arguments)
    assert not trainings


def test_without_optuna_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(gf.InputError, match="pip install optuna"):
        gf.tune(small(), X, y)


def test_a_dask_cluster_takes_the_trials(dask_client, trainings):
    with joblib.parallel_config(backend="dask", client=dask_client):
        remote = search(small(), trials=3)
    assert not trainings
    assert [each.state for each in remote.trials] == ["complete"] * 3
    assert remote.trials[0].losses == pytest.approx(search(small(), trials=1).trials[0].losses)


def test_the_manuals_example(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/tuning.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    one_quick_trial = example.replace("=50", "=1").replace("random_state=0", "n_bags=1")
    exec(one_quick_trial, names := {"X": X[:40], "y": y[:40]})
    assert names["model"].predict(X).shape == (120,)
    assert len(json.loads(Path("prices.study").read_text())["trials"]) == 1
