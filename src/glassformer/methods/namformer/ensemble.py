"""The averaged networks, and the remainder that they leave beyond the tables."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch

from glassformer.common.compute import seeded
from glassformer.data.grid.binning import bin_rows
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import Transformer, check_transformer
from glassformer.model.tables import Tables, across_classes
from glassformer.model_file.tables import (
    axes_state,
    require_shape,
    restore_axes,
    restore_tables,
    tables_state,
)
from glassformer.storage.archive import Arrays, Json, nest, unnest


@dataclass(frozen=True, eq=False)
class Ensemble:
    """score = intercept + scale * the mean of the bags' outputs"""

    bags: tuple[Network, ...]
    settings: Transformer
    intercept: np.ndarray
    scale: float

    def score(self, values: np.ndarray) -> np.ndarray:
        total = np.sum([bag.score(bin_rows(values, bag.axes)) for bag in self.bags], axis=0)
        # The networks centre their classes in float32, which leaves a little over.
        return self.intercept + self.scale * across_classes(total) / len(self.bags)

    def attention(self, values: np.ndarray) -> np.ndarray:
        return np.mean([bag.attention(bin_rows(values, bag.axes)) for bag in self.bags], axis=0)


@dataclass(frozen=True, eq=False)
class NetworkRemainder:
    """The networks' score less a baseline: the tables as they were when fitted."""

    ensemble: Ensemble
    baseline: Tables
    features: tuple[int, ...]
    """Those that have a token. The ensemble and the baseline know no others."""

    def score(self, values: np.ndarray) -> np.ndarray:
        values = values[:, self.features]
        return self.ensemble.score(values) - self.baseline.score(values)

    def state(self) -> tuple[Json, Arrays]:
        ensemble = self.ensemble
        arrays = nest("baseline", tables_state(self.baseline)) | {"intercept": ensemble.intercept}
        for k, bag in enumerate(ensemble.bags):
            weights = {name: x.float().cpu().numpy() for name, x in bag.state_dict().items()}
            arrays |= nest(f"bags/{k}/weights", weights) | nest(f"bags/{k}", axes_state(bag.axes))
        sizes = {"n_bags": len(ensemble.bags), "scale": ensemble.scale, "features": self.features}
        float64 = ensemble.bags[0].bias.dtype == torch.float64
        return sizes | {"network": asdict(ensemble.settings), "float64": float64}, arrays

    @classmethod
    def restore(
        cls, content: Json, arrays: Arrays, schema: Schema, n_scores: int, device: torch.device
    ) -> "NetworkRemainder":
        positions = tuple(range(len(schema.features)).index(j) for j in content["features"])
        features = [schema.features[j] for j in positions]
        baseline = restore_tables(unnest("baseline", arrays), features, n_scores)
        intercept = require_shape(arrays["intercept"], baseline.intercept.shape)
        settings = check_transformer(Transformer(**content["network"]))
        # Models of format 1 were released scoring in float64, which MPS lacks.
        dtype = torch.float64 if content["float64"] and device.type != "mps" else torch.float32
        bags = tuple(
            _restore_bag(unnest(f"bags/{k}", arrays), features, n_scores, settings).to(
                device, dtype
            )
            for k in range(max(content["n_bags"], 1))
        )
        return cls(
            Ensemble(bags, settings, intercept, float(content["scale"])), baseline, positions
        )


def _restore_bag(
    arrays: Arrays, features: Sequence[Feature], n_scores: int, settings: Transformer
) -> Network:
    with seeded(0):
        bag = Network(restore_axes(arrays, features), n_scores, settings)
    bag.load_state_dict(
        {name: torch.from_numpy(x) for name, x in unnest("weights", arrays).items()}
    )
    return bag.eval()
