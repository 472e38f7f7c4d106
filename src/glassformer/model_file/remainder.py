"""NAMformer's remainder as JSON and arrays, and back. Only this part of a file needs torch."""

from collections.abc import Sequence
from dataclasses import asdict

import torch

from glassformer.common.compute import find_device, seeded
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.methods.namformer.ensemble import Ensemble, NetworkRemainder
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import Transformer, check_transformer
from glassformer.model.model import Remainder
from glassformer.model_file.content import SavedRemainder
from glassformer.model_file.tables import (
    axes_state,
    require_shape,
    restore_axes,
    restore_tables,
    tables_state,
)
from glassformer.storage.archive import Arrays, nest, unnest


def remainder_state(remainder: Remainder) -> tuple[SavedRemainder, Arrays]:
    assert isinstance(remainder, NetworkRemainder)
    ensemble = remainder.ensemble
    arrays = nest("baseline", tables_state(remainder.baseline)) | {"intercept": ensemble.intercept}
    for k, bag in enumerate(ensemble.bags):
        weights = {name: x.float().cpu().numpy() for name, x in bag.state_dict().items()}
        arrays |= nest(f"bags/{k}/weights", weights) | nest(f"bags/{k}", axes_state(bag.axes))
    if ensemble.direct is not None:
        arrays |= nest("direct", tables_state(ensemble.direct))
    float64 = ensemble.bags[0].bias.dtype == torch.float64
    sizes = len(ensemble.bags), ensemble.scale, remainder.features
    return SavedRemainder(
        asdict(ensemble.settings), *sizes, float64, ensemble.direct is not None
    ), arrays


def restore_remainder(
    saved: SavedRemainder, arrays: Arrays, schema: Schema, n_scores: int, device_name: str
) -> NetworkRemainder:
    positions = tuple(range(len(schema.features)).index(j) for j in saved.features)
    features, device = [schema.features[j] for j in positions], find_device(device_name)
    baseline = restore_tables(unnest("baseline", arrays), features, n_scores)
    intercept = require_shape(arrays["intercept"], baseline.intercept.shape)
    settings = check_transformer(Transformer(**saved.network))
    # Models of format 1 were released scoring in float64, which MPS lacks.
    dtype = torch.float64 if saved.float64 and device.type != "mps" else torch.float32
    bags = tuple(
        _restore_bag(unnest(f"bags/{k}", arrays), features, n_scores, settings).to(device, dtype)
        for k in range(max(saved.n_bags, 1))
    )
    direct = None
    if saved.has_direct_mains:
        direct = restore_tables(unnest("direct", arrays), features, n_scores)
    ensemble = Ensemble(bags, settings, intercept, saved.scale, direct)
    return NetworkRemainder(ensemble, baseline, positions)


def _restore_bag(
    arrays: Arrays, features: Sequence[Feature], n_scores: int, settings: Transformer
) -> Network:
    with seeded(0):
        bag = Network(restore_axes(arrays, features), n_scores, settings)
    bag.load_state_dict({name: torch.tensor(x) for name, x in unnest("weights", arrays).items()})
    return bag.eval()
