"""Several narrow networks as one, to train them side by side.

On a small table a step's time goes on calling torch, not on arithmetic. A pack makes each call once
for all its networks. They share no weights.
"""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from glassformer.methods.namformer.embeddings import Embeddings
from glassformer.methods.namformer.network import Network

_EMBEDDINGS = "embeddings."


def packed(networks: Sequence[Network]) -> Network:
    """A network from (networks, rows, features) to (networks, rows, scores)."""
    pack = deepcopy(networks[0])
    pack.embeddings = _joined(networks)
    for name, _ in list(pack.named_parameters()):
        if not name.startswith(_EMBEDDINGS):
            owner, _, own_name = name.rpartition(".")
            stack = torch.stack([torch.atleast_2d(each.get_parameter(name)) for each in networks])
            setattr(pack.get_submodule(owner), own_name, nn.Parameter(stack.detach()))
    for name, module in list(pack.named_modules()):
        if isinstance(module, nn.Linear):
            pack.set_submodule(name, _StackedLinear(module))
    return pack


@torch.no_grad()
def unpack(pack: Network, networks: Sequence[Network]) -> None:
    """Copy the pack's weights into its networks."""
    for name, stack in pack.named_parameters():
        targets = [network.get_parameter(name) for network in networks]
        parts = stack.flatten().split([target.numel() for target in targets])
        for target, part in zip(targets, parts, strict=True):
            target.copy_(part.view_as(target))


def _joined(networks: Sequence[Network]) -> Embeddings:
    """One table, in which each network's features follow those of the one before."""
    first, states = networks[0].embeddings, [each.embeddings.state_dict() for each in networks]
    axes = [axis for network in networks for axis in network.axes]
    joined = Embeddings(axes, first.bias.shape[1], first.height is not None).to(first.bias)
    joined.load_state_dict({name: torch.cat([s[name] for s in states]) for name in states[0]})
    joined.starts = joined.starts.view(len(networks), 1, -1)
    return joined


class _StackedLinear(nn.Module):
    def __init__(self, stacked: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = stacked.weight, stacked.bias

    def forward(self, inputs: Tensor) -> Tensor:
        if self.bias is None:
            return inputs.bmm(self.weight.mT)
        return self.bias.baddbmm(inputs, self.weight.mT)
