"""AdamW, with Muon in its place for the transformer's matrices if the settings ask for it."""

from collections import defaultdict
from typing import cast

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from glassformer.methods.namformer.narrow import NarrowEncoder
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import Training

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
# The root mean square of an AdamW step, so that one learning rate serves both.
_STEP_SIZE = 0.2
_NARROW_STRIDE = 2
# A shape's bends and the summary have a weight for everything, so they are the first to fit noise.
_BENDS, _SUMMARY, _EXTRA_DECAY = "embeddings.own", "encoder.summary.weight", 30


class Optimiser:
    """torch's own Muon takes one matrix at a time in bfloat16, which is slow on a CPU."""

    def __init__(self, network: Network, settings: Training) -> None:
        self.learning_rate, self._weight_decay = settings.learning_rate, settings.weight_decay
        is_narrow = any(isinstance(module, NarrowEncoder) for module in network.children())
        self._stride = _NARROW_STRIDE if is_narrow else 1
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        others: list[Tensor] = []
        for name, parameter in network.named_parameters():
            if settings.optimizer == "muon" and _suits_muon(name, parameter):
                by_shape[parameter.shape].append(parameter)
            elif parameter.requires_grad:
                others.append(parameter)
        self._adamw = _AdamW(others, settings.weight_decay)
        self._stacks = [(group, torch.stack(group).detach() * 0) for group in by_shape.values()]
        self._parameters = dict(network.named_parameters())
        self.shrinkage = 1.0
        """From 0 to 1: how much of the extra decay applies."""

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, and clear them."""
        rate = self.learning_rate * self._stride
        self._adamw.step(rate)
        for matrices, momentum in self._stacks:
            gradient = torch.stack([cast(Tensor, matrix.grad) for matrix in matrices])
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            ahead = gradient.lerp_(momentum, _MOMENTUM)
            direction = _orthogonalise(ahead.flatten(0, -3)).reshape(ahead.shape)
            size = rate * _STEP_SIZE * max(ahead.shape[-2:]) ** 0.5
            torch._foreach_mul_(matrices, 1 - rate * self._weight_decay)
            torch._foreach_add_(matrices, direction.unbind(), alpha=-size)
        self._shrink(rate * self._weight_decay * self.shrinkage)
        for parameter in self._parameters.values():
            parameter.grad = None

    def _shrink(self, decay: float) -> None:
        """Bends also lose a fixed length, as in a group lasso, so that idle ones reach zero."""
        bends, kept = self._parameters[_BENDS], max(1 - _EXTRA_DECAY * decay, 0)
        length = bends.square().mean(dim=1, keepdim=True).sqrt()
        bends.mul_((kept - decay / (length + 1e-9)).clamp(min=0))
        if _SUMMARY in self._parameters:
            self._parameters[_SUMMARY].mul_(kept)


class _AdamW:
    """torch's AdamW function. Its class imports the compiler, which takes seconds a process."""

    def __init__(self, parameters: list[Tensor], weight_decay: float) -> None:
        self._parameters, self._weight_decay = parameters, weight_decay
        self._means, self._squares = ([torch.zeros_like(p) for p in parameters] for _ in range(2))
        self._steps = [p.new_zeros(()) for p in parameters]

    def step(self, learning_rate: float) -> None:
        gradients = [cast(Tensor, parameter.grad) for parameter in self._parameters]
        adamw(
            self._parameters,
            gradients,
            self._means,
            self._squares,
            max_exp_avg_sqs=[],
            state_steps=self._steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )


def _suits_muon(name: str, parameter: Tensor) -> bool:
    """Each further shape of matrix costs a step as much again, so the narrow ones are left out."""
    is_matrix = name.endswith(".weight") and parameter.ndim > 1
    return is_matrix and name.startswith("encoder") and ".reader." not in name


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Bring every singular value of each matrix in a stack near one."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
