import numpy as np
import pytest
import torch

from glassformer import Training, Transformer
from glassformer.data.grid.axes import Axis
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.optimiser import Optimiser
from glassformer.methods.namformer.training import Schedule, shrinkage


def epochs_run(losses, n_batches=30):
    schedule = Schedule(Training(patience=8), n_batches, 1.0)
    for epoch, loss in enumerate(losses, 1):
        schedule.record(loss)
        if schedule.is_over:
            return epoch
    return None


@pytest.mark.parametrize(("n_batches", "expected"), [(60, 9), (15, 17), (2, 25)])
def test_a_flat_loss_stops_later_when_epochs_are_short(n_batches, expected):
    assert epochs_run([1.0] * 50, n_batches) == expected


def test_a_loss_that_runs_away_stops_in_half_the_patience():
    assert epochs_run([1.0, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7]) == 5


@pytest.mark.parametrize(("n_batches", "expected"), [(30, 5), (10, None)])
def test_a_gentle_rise_stops_only_a_table_of_full_epochs(n_batches, expected):
    assert epochs_run([1.0, 1.01, 1.02, 1.03, 1.04, 1.05], n_batches) == expected


def test_a_loss_near_zero_may_wander():
    assert epochs_run([0.001, 0.0011, 0.0012, 0.0013, 0.0014, 0.0015]) is None


@pytest.mark.parametrize(("start", "stops"), [(0.5, False), (1e-4, True)])
def test_a_steady_gain_of_one_percent_is_not_worth_the_time_near_zero(start, stops):
    assert (epochs_run(start * 0.99 ** np.arange(40)) is not None) == stops


@pytest.mark.parametrize(("n_judged", "stops"), [(40, True), (4000, False)])
def test_a_slow_gain_on_few_held_out_rows_is_put_down_to_chance(n_judged, stops):
    schedule = Schedule(Training(), 30, 1.0, n_judged)
    for loss in 0.995 ** np.arange(8):
        schedule.record(loss)
    assert schedule.is_over == stops


def test_a_spike_that_falls_back_does_not_stop_training():
    assert epochs_run([1.0, 1.6, 1.7, 1.5, 1.6, 1.3, 0.9, 0.8]) is None


def test_the_learning_rate_falls_only_while_nothing_is_gained():
    schedule, rates = Schedule(Training(learning_rate=1.0, decay_patience=2), 30, 4.0), []
    for loss in [3, 2, 1, 1, 1, 1, 1, 0.5]:
        schedule.record(loss)
        rates.append(schedule.learning_rate)
    assert rates == [1, 1, 1, 1, 0.5, 0.5, 0.25, 0.25]


@pytest.mark.parametrize(("noise", "survives"), [(1.0, False), (0.0, True)])
def test_bends_that_no_row_supports_vanish_unless_the_target_is_noiseless(noise, survives):
    network = Network([Axis(np.arange(5.0))], 1, Transformer(width=4))
    torch.nn.init.constant_(network.embeddings.own, 0.01)
    optimiser = Optimiser(network, Training())
    optimiser.shrinkage = noise
    for _ in range(30):
        for parameter in network.parameters():
            parameter.grad = torch.zeros_like(parameter)
        optimiser.step()
    assert bool(network.embeddings.own.any()) == survives


def test_shrinkage_follows_the_noise_and_fades_on_large_tables():
    assert shrinkage(0.25, 1_000) == shrinkage(0.25, 40_000) == 0.5
    assert shrinkage(0.25, 400_000) == pytest.approx(0.05)
    assert shrinkage(0.0, 1_000) == 0
