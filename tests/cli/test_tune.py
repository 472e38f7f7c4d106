import json
from pathlib import Path

import pytest

import glassformer

TUNE = "tune homes.csv --target price --out m.glass --no-verbose"


def test_it_resumes_and_keeps_the_settings_unless_a_trial_is_clearly_better(run, refuse, homes):
    Path("c.toml").write_text("n_bags = 1\n[training]\nmax_epochs = 2\nlearning_rate = 1e-6\n")
    command = f"{TUNE} --config c.toml --study s.json"
    assert "None beat the starting settings" in run(f"{command} --trials 1").out
    [first] = json.loads(Path("s.json").read_text())["trials"]
    out = run(f"{command} --trials 2 --report r.html").out
    assert "2 trials: 2 complete" in out
    assert "The best was trial 2" in out
    assert "by more than noise, so they are kept" in out  # the mains alone explain these prices
    kept, _ = json.loads(Path("s.json").read_text())["trials"]
    assert kept == first
    assert "Model of price" in Path("r.html").read_text(encoding="utf-8")
    model = glassformer.load("m.glass")
    assert (model.n_bags, model.training.learning_rate) == (1, 1e-6)
    assert "other data" in refuse(f"{command} --drop city")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--method gamformer", "nothing to tune"),
        ("--trials 0", "trials"),
        ("--study m.glass", "different files"),
        ("--study s.json --report s.json", "another --report"),
        ("--study homes.csv", "not a study"),
    ],
)
def test_mistakes(refuse, homes, flags, message):
    before = Path("homes.csv").read_bytes()
    assert message in refuse(f"{TUNE} {flags}")
    assert Path("homes.csv").read_bytes() == before
    assert not Path("m.glass").exists()
