import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from glassformer.common.compute import threads
from glassformer.common.errors import InputError
from glassformer.families.objective import Objective
from glassformer.gam.structure import Structure
from glassformer.methods.gamformer.backbones import rounds
from glassformer.methods.gamformer.backbones.base import Architecture
from glassformer.methods.gamformer.backbones.blocks import blocks_of
from glassformer.methods.gamformer.checkpoint import build_backbone, weights_of
from glassformer.methods.gamformer.episode import Episode, lay_out
from glassformer.methods.gamformer.presets import PRESETS
from glassformer.methods.gamformer.pretraining import CHECKPOINT_NAME, Run
from glassformer.methods.gamformer.priors.tasks import Prior, draw_task
from tests.frozen.cases import FROZEN
from tests.tables import FAMILIES, link_score, mixed_table, quick

CPU = torch.device("cpu")
SMALL = Prior(max_rows=150, max_features=4, query_rows=150)
BINS = replace(
    PRESETS["cpu"], prior=SMALL, epochs=4, tasks_per_epoch=8, batch_size=2, doubling_epochs=(1,)
)
ROWS = replace(
    BINS,
    architecture=Architecture("rows", width=16, n_layers=1, n_heads=1, feedforward=32, n_bins=8),
    epochs=100,
    learning_rate=5e-3,
)


@pytest.mark.parametrize("preset", [BINS, ROWS], ids=["bins", "rows"])
@pytest.mark.slow
def test_a_resumed_run_equals_an_unbroken_one(preset, tmp_path):
    whole = Run(preset, tmp_path / "whole", 3, CPU)
    whole.train(6)
    Run(preset, tmp_path / "broken", 3, CPU).train(3)
    resumed = Run(preset, tmp_path / "broken", 3, CPU)
    resumed.train(3)
    assert resumed.tasks_seen == whole.tasks_seen == 4 * 2 + 2 * 4
    untrained = weights_of(build_backbone(preset.architecture, 3))
    assert any((untrained[name] != x).any() for name, x in weights_of(whole.backbone).items())
    for name, weights in weights_of(whole.backbone).items():
        assert_array_equal(weights_of(resumed.backbone)[name], weights)


def test_a_run_of_release_0_1_goes_on_as_it_did_there(tmp_path):
    tiny = Architecture("bins", width=4, n_layers=1, n_heads=1, feedforward=8, n_bins=16)
    folder = shutil.copytree(FROZEN / "2" / "pretraining", tmp_path / "run")
    run = Run(replace(BINS, architecture=tiny), folder, 3, CPU)
    assert run.tasks_seen == 4
    run.train(2)
    size = sum(np.abs(weights).sum() for weights in weights_of(run.backbone).values())
    assert (run.tasks_seen, run.loss) == (8, pytest.approx(-0.2719, abs=0.005))
    assert size == pytest.approx(111.2535, abs=0.02)


def test_a_deeper_network_starts_where_a_checkpoint_ended(tmp_path):
    earlier = Run(BINS, tmp_path / "first", 0, CPU)
    earlier.train(3)
    start, task = tmp_path / "first" / "checkpoint.safetensors", draw_task(SMALL, 9, 0)
    deeper = replace(BINS, architecture=replace(BINS.architecture, n_layers=3))
    later = Run(deeper, tmp_path / "second", 1, CPU, start)
    losses = [Episode(run.backbone, task).loss() for run in (earlier, later)]
    assert losses[1] == pytest.approx(losses[0], abs=1e-6)
    with pytest.raises(ValueError, match="another kind or size"):
        Run(ROWS, tmp_path / "third", 0, CPU, start)


def test_a_folder_of_another_run_is_left_alone(tmp_path):
    Run(BINS, tmp_path, 0, CPU).train(1)
    with pytest.raises(InputError, match="another preset or seed"):
        Run(BINS, tmp_path, 1, CPU)


def test_the_slope_through_a_solve_is_the_true_one(monkeypatch):
    monkeypatch.setattr(rounds, "_TOLERANCE", 1e-12)
    tasks = (draw_task(SMALL, 1, k) for k in range(50))
    task, rng = next(t for t in tasks if t.family.n_scores > 2), np.random.default_rng(0)
    objective = Objective.of(task.family, task.train)
    gam = lay_out(build_backbone(BINS.architecture), task.train, objective, Structure())
    [block], upstream = blocks_of(gam.terms), -gam.point.descent
    direction = rng.uniform(size=block.by_atom([term.variances for term in gam.terms]).shape)

    def fit(distance):
        return rounds.with_written(gam, [block], [np.exp(distance * direction - 3)])

    above, below = (fit(distance).point.coefficients for distance in (1e-3, -1e-3))
    slopes = block.by_atom(rounds.sensitivities(fit(0), upstream))
    assert_allclose(np.vdot(slopes, direction), np.vdot(upstream, above - below) / 2e-3, rtol=0.03)


@pytest.fixture(scope="module")
def rows_run(tmp_path_factory):
    run = Run(ROWS, tmp_path_factory.mktemp("rows"), 0, CPU)
    with threads(1):
        run.train()
    return run


@pytest.mark.slow
def test_the_rows_backbone_learns(rows_run):
    with torch.no_grad():
        losses = [Episode(rows_run.backbone, draw_task(SMALL, 9, k)).loss() for k in range(60)]
    assert np.mean(losses) < -0.1


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_rows_checkpoint_fits_through_the_estimator(rows_run, family):
    X, y = mixed_table(150, family)
    model = quick("gamformer", family, checkpoint=rows_run.folder / CHECKPOINT_NAME).fit(X, y)
    assert model.summary().index[0] != "noise"
    assert np.isfinite(link_score(model, X)).all()


def test_the_paper_preset_follows_appendix_e():
    paper, epoch = PRESETS["paper"], 65_536
    assert [paper.batch_size_at(e * epoch) for e in (19, 20, 50, 200, 1000)] == [8, 16, 32, 64, 128]
    rates = [paper.learning_rate_at(e * epoch) for e in (10, 20, 1800)]
    assert_allclose(rates, [1.5e-5, 3e-5, 1e-8])
    with torch.device("meta"):
        size = sum(p.numel() for p in build_backbone(paper.architecture).parameters())
    assert 50e6 < size < 52e6


@pytest.mark.slow
def test_the_paper_preset_takes_a_step(tmp_path):
    paper = PRESETS["paper"]
    shallow = replace(paper.architecture, n_layers=1)
    prior = replace(paper.prior, max_rows=24, max_features=2)
    run = Run(replace(paper, architecture=shallow, prior=prior, warmup_epochs=0), tmp_path, 0, CPU)
    run.train(1)
    assert run.tasks_seen == 8
    assert run.backbone.across_rows[0].linear2.weight.abs().max() > 0


def test_mixed_precision_gives_nearly_the_same_gradient():
    gradients = []
    for is_mixed in (False, True):
        backbone = build_backbone(ROWS.architecture)
        with torch.autocast("cpu", torch.bfloat16, is_mixed):
            episode = Episode(backbone, draw_task(SMALL, 0, 0))
        episode.backward()
        gradients.append(backbone.embed_cell.weight.grad.flatten())
    assert not torch.equal(*gradients)
    assert torch.cosine_similarity(*gradients, dim=0) > 0.9


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_the_whole_paper_preset_takes_a_step_on_a_gpu(tmp_path):
    run = Run(PRESETS["paper"], tmp_path, 0, torch.device("cuda", 0))
    run.train(1)
    assert run.tasks_seen == 8 and run.loss != 0
