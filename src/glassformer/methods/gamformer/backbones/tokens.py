"""What the bins backbone sees: a token for each entry of a table, and one for each feature.

Every number is a ratio or a logarithm, and a sum over classes. So nothing depends on units, or on
the order of rows, columns or classes. A checkpoint is tied to these definitions.
"""

import numpy as np

from glassformer.data.grid.sample import AMPLE_ROWS, at_most
from glassformer.gam.fit import Gam
from glassformer.gam.terms.atoms import LOCALS, TRENDS
from glassformer.methods.gamformer.backbones.blocks import Block
from glassformer.methods.gamformer.backbones.rounds import BlockEvidence, Standing

ENTRY_INPUTS = 32
FEATURE_INPUTS = 58

# Rows, features and scores. A table beyond what pretraining saw is described as the largest it saw.
_USUAL_SIZES, _LARGEST_SIZES = (500, 12, 1), (30_000, 100, 10)
_N_TRENDS, _N_LOCALS = len(TRENDS), len(LOCALS)


class Tokeniser:
    """Holds the parts of the tokens that stay the same through the rounds."""

    def __init__(self, gam: Gam, blocks: list[Block]) -> None:
        self._blocks, objective = blocks, gam.objective
        self._n_rows = objective.weight.sum()
        self._null_loss = objective.mean_loss(0.0) + 1e-12
        sizes = [self._n_rows, len(gam.terms), objective.family.n_scores]
        log_sizes = np.log(np.minimum(sizes, _LARGEST_SIZES) / _USUAL_SIZES) / 1.5
        self._task = np.concatenate([log_sizes, objective.family.link.token])
        redundancy = _redundancy(gam)
        self._entries = [_describe_entries(block) for block in self._blocks]
        self._features = [_describe_features(b, redundancy[b.members]) for b in self._blocks]

    def __call__(self, standing: Standing) -> tuple[list[np.ndarray], np.ndarray]:
        """(features, entries, ENTRY_INPUTS) a block, and (all features, FEATURE_INPUTS)."""
        entries, features, totals = [], [], np.zeros((2, _N_TRENDS + _N_LOCALS))
        parts = zip(self._blocks, standing.evidence, self._entries, self._features, strict=True)
        for block, evidence, fixed_entries, fixed_features in parts:
            atoms = _atom_inputs(evidence, standing.dispersion)
            local, sums = _by_entry(atoms), _sums_by_kind(evidence)
            table_entries, table_features = _table_inputs(block, evidence, standing.dispersion)
            flat_local = local.reshape(*block.mass.shape, -1)
            entries.append(np.dstack([fixed_entries, flat_local, _peaks(local), table_entries]))
            trends = atoms[:, :_N_TRENDS].reshape(len(atoms), -1)
            demand = _demand(sums)[:, _N_TRENDS:]
            used = np.log(sums[1, :, _N_TRENDS:] + 1e-3) / 3
            features.append(np.hstack([fixed_features, trends, demand, used, table_features]))
            totals += sums.sum(axis=1)
        stacked = np.concatenate(features)
        whole = np.concatenate([self._task, self._progress(standing), _demand(totals)])
        return entries, np.hstack([stacked, np.broadcast_to(whole, (len(stacked), len(whole)))])

    def _progress(self, standing: Standing) -> np.ndarray:
        ratios = [
            standing.dispersion,
            standing.loss / self._null_loss + 1e-4,
            standing.curvature + 1e-4,
            10 * standing.edf / self._n_rows,
        ]
        return np.concatenate([np.log(ratios) / 2, [standing.round == 0, standing.round == 1]])


def _redundancy(gam: Gam) -> np.ndarray:
    """The log of how much the other numeric features inflate each one's variance."""
    rows = gam.rows.take(at_most(AMPLE_ROWS, len(gam.rows)))
    rows = rows.select([term.features[0] for term in gam.terms])
    n_knots = np.array([len(axis.places) for axis in rows.axes])
    position = np.where(rows.entry < n_knots, rows.entry + rows.fraction, (n_knots - 1) / 2)
    position -= position.mean(axis=0)
    position /= np.sqrt((position**2).sum(axis=0)) + 1e-9
    correlation = position.T @ position
    np.fill_diagonal(correlation, 1.01)
    return np.log(np.linalg.inv(correlation).diagonal())


def _describe_entries(block: Block) -> np.ndarray:
    n_ordinary = np.array([axis.n_ordinary for axis in block.axes])
    is_extra = np.arange(block.mass.shape[1]) >= n_ordinary[:, None]
    share = block.mass / block.mass.sum(axis=1, keepdims=True)
    from_middle = np.abs(2 * share.cumsum(axis=1) - share - 1) * block.is_knot
    line = np.abs(block.trends[..., 0])
    gap_after = np.abs(np.roll(block.trends[..., 1], -1, axis=1) - block.trends[..., 1])
    gap_after[:, -1] = 0
    gap_after *= np.roll(block.is_knot, -1, axis=1)
    logs = [np.log1p(block.mass) / 3, np.log(share + 1e-3) / 3 + 1, np.log1p(line)]
    return np.dstack([block.is_knot, is_extra, from_middle, np.log1p(5 * gap_after), *logs])


def _describe_features(block: Block, redundancy: np.ndarray) -> np.ndarray:
    sizes = np.array(
        [(len(axis.places), axis.n_ordinary - len(axis.places)) for axis in block.axes]
    )
    share = block.mass / block.mass.sum(axis=1, keepdims=True)
    line, rank = (block.trends[..., TRENDS.index(name)] for name in ("line", "rank"))
    unevenness = np.sqrt((share * (line - rank) ** 2).sum(axis=1))
    return np.column_stack([np.log1p(sizes) / 2, redundancy / 2, share.max(axis=1), 2 * unevenness])


def _atom_inputs(evidence: BlockEvidence, dispersion: float) -> np.ndarray:
    """(features, atoms, 6): how strongly the rows ask for each atom, and how much it has."""
    surprise = evidence.signal / (evidence.noise + 1e-6)
    edf = np.minimum(evidence.variance * evidence.noise, 0.999)
    inputs = np.empty((*surprise.shape, 6))
    inputs[..., 0] = 1 + surprise
    inputs[..., 1] = 1 + surprise / (1 - edf)
    inputs[..., 2] = 1 + evidence.variance * evidence.signal
    inputs[..., 3] = 100 * edf + 0.01
    inputs[..., 4] = evidence.noise / dispersion + 1e-3
    inputs[..., 5] = 100 * evidence.variance * dispersion + 1e-4
    return np.log(inputs) / [1, 2, 1, 3, 4, 4] * (evidence.noise > 1e-9)[..., None]


def _by_entry(by_atom: np.ndarray) -> np.ndarray:
    """(features, atoms, inputs) to (features, entries, local kinds, inputs)."""
    n_features, _, n_inputs = by_atom.shape
    return by_atom[:, _N_TRENDS:].reshape(n_features, _N_LOCALS, -1, n_inputs).transpose(0, 2, 1, 3)


def _peaks(local: np.ndarray) -> np.ndarray:
    """How each local atom's surprise compares with the largest, and a step's with the next ones."""
    surprise = local[..., 1]
    step = surprise[..., 0]
    sharpness = 2 * step
    sharpness[:, 1:] -= step[:, :-1]
    sharpness[:, :-1] -= step[:, 1:]
    return np.dstack([np.exp(4 * (surprise - surprise.max(axis=1, keepdims=True))), sharpness])


def _sums_by_kind(evidence: BlockEvidence) -> np.ndarray:
    """(2, features, kinds): the edf that the rows ask for, and the edf in use."""
    both = evidence.variance * np.stack([evidence.signal, evidence.noise])
    local = both[..., _N_TRENDS:].reshape(2, both.shape[1], _N_LOCALS, -1).sum(axis=3)
    return np.concatenate([both[..., :_N_TRENDS], local], axis=2)


def _demand(sums: np.ndarray) -> np.ndarray:
    return np.log((sums[0] + 0.02 * sums[1] + 1e-12) / (1.02 * sums[1] + 1e-12)) / 1.5


def _table_inputs(
    block: Block, evidence: BlockEvidence, dispersion: float
) -> tuple[np.ndarray, np.ndarray]:
    """The size and the direction of the current table, by entry and by feature."""
    share = block.mass / block.mass.sum(axis=1, keepdims=True)
    table = evidence.table - share[:, None, :] @ evidence.table
    rises = np.zeros(table.shape)
    rises[:, :-1] = (table[:, 1:] - table[:, :-1]) * block.is_knot[:, 1:, None]
    height, rise = (table**2).mean(axis=2), np.sqrt((rises**2).mean(axis=2))
    energy, travel = (share * height).sum(axis=1), rise.sum(axis=1) + 1e-9
    net = rises.sum(axis=1) / travel[:, None]
    step_descent = evidence.pull[:, _N_TRENDS : _N_TRENDS + table.shape[1]]
    step_noise = evidence.noise[:, _N_TRENDS : _N_TRENDS + table.shape[1]]
    with_trend = (step_descent * net[:, None]).mean(axis=2) / np.sqrt(step_noise + 1e-6)
    steepness = rise * block.is_knot.sum(axis=1, keepdims=True) / travel[:, None]
    by_entry = [np.log1p(height / (energy[:, None] + 1e-9)), np.log1p(steepness)]
    by_feature = [
        np.log(energy + 1e-5) / 4 + 1,
        np.log1p(energy * block.mass.sum(1) / dispersion) / 4,
    ]
    return (
        np.dstack([*by_entry, np.arcsinh(with_trend)]),
        np.column_stack([*by_feature, (net**2).mean(axis=1)]),
    )
