"""AdamW, with Muon in its place for the transformer's matrices if the settings ask for it."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from glassformer.methods.namformer.narrow import NarrowEncoder
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import Training

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_STEPS = 3  # the usual five train no better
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
        self._adamw = _AdamW(*_gathered(others), settings.weight_decay)
        self._stacks = []
        for shape, group in by_shape.items():
            matrices, gradient = (x.view(-1, *shape[-2:]) for x in _gathered(group))
            self._stacks.append((matrices, gradient, torch.zeros_like(gradient)))
        self.weights = [self._adamw.weights, *(stack[0] for stack in self._stacks)]
        """A few tensors that hold all the parameters."""
        self._parameters = dict(network.named_parameters())
        self.shrinkage = 1.0
        """From 0 to 1: how much of the extra decay applies."""

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, and clear them."""
        rate = self.learning_rate * self._stride
        self._adamw.step(rate)
        for matrices, gradient, momentum in self._stacks:
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            direction = _orthogonalise(gradient.lerp_(momentum, _MOMENTUM))
            size = rate * _STEP_SIZE * max(matrices.shape[1:]) ** 0.5
            matrices.mul_(1 - rate * self._weight_decay).add_(direction, alpha=-size)
            gradient.zero_()
        self._shrink(rate * self._weight_decay * self.shrinkage)

    def _shrink(self, decay: float) -> None:
        """Bends also lose a fixed length, as in a group lasso, so that idle ones reach zero."""
        bends, kept = self._parameters[_BENDS], max(1 - _EXTRA_DECAY * decay, 0)
        length = bends.square().mean(dim=1, keepdim=True).sqrt()
        bends.mul_((kept - decay / (length + 1e-9)).clamp(min=0))
        if _SUMMARY in self._parameters:
            self._parameters[_SUMMARY].mul_(kept)


class _AdamW:
    """torch's AdamW function. Its class imports the compiler, which takes seconds a process."""

    def __init__(self, weights: Tensor, gradient: Tensor, weight_decay: float) -> None:
        self.weights, self._gradient, self._weight_decay = weights, gradient, weight_decay
        self._mean, self._square = torch.zeros_like(weights), torch.zeros_like(weights)
        self._steps = weights.new_zeros(())

    def step(self, learning_rate: float) -> None:
        adamw(
            [self.weights],
            [self._gradient],
            [self._mean],
            [self._square],
            max_exp_avg_sqs=[],
            state_steps=[self._steps],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )
        self._gradient.zero_()


def _gathered(parameters: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Move them into one flat tensor and their gradients into another, so one call serves all."""
    weights = torch.cat([parameter.detach().flatten() for parameter in parameters])
    gradient, sizes = torch.zeros_like(weights), [parameter.numel() for parameter in parameters]
    for parameter, *parts in zip(
        parameters, weights.split(sizes), gradient.split(sizes), strict=True
    ):
        parameter.data, parameter.grad = (part.view_as(parameter) for part in parts)
    return weights, gradient


def _suits_muon(name: str, parameter: Tensor) -> bool:
    """Each further shape of matrix costs a step as much again, so the narrow ones are left out."""
    is_matrix = name.endswith(".weight") and parameter.ndim > 1
    return is_matrix and name.startswith("encoder") and ".reader." not in name


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Bring every singular value of each matrix in a stack near one."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    (a, b, c), gram = _NEWTON_SCHULZ, matrices @ matrices.mT
    # The Gram matrix's norm bounds them more tightly than the matrix's own, which saves steps.
    bound = gram.square().sum(dim=(1, 2), keepdim=True).sqrt() + 1e-12
    matrices, gram = matrices * bound.rsqrt(), gram / bound
    for step in range(_NEWTON_STEPS):
        gram = matrices @ matrices.mT if step else gram
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
