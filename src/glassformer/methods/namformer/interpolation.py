"""Reading a table between its rows, which is a good part of a training step."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional


def interpolate(table: Tensor, index: Tensor, fraction: Tensor) -> Tensor:
    """Each indexed row, moved a fraction of the way to the next."""
    if table.requires_grad and table.device.type == "cpu":
        return _SparseProduct.apply(table, _weights(index.numpy(), fraction.numpy(), len(table)))
    rises = functional.pad(table.diff(dim=0), (0, 0, 0, 1))
    return table.index_select(0, index).addcmul(fraction[:, None], rises.index_select(0, index))


def _weights(index: np.ndarray, fraction: np.ndarray, n_rows: int) -> csr_array:
    columns, weights = (
        np.empty((len(index), 2), np.int32),
        np.empty((len(index), 2), fraction.dtype),
    )
    columns[:, 0], columns[:, 1] = index, np.minimum(index + 1, n_rows - 1)
    weights[:, 0], weights[:, 1] = 1 - fraction, fraction
    starts = np.arange(0, columns.size + 1, 2, dtype=np.int32)
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(index), n_rows))


class _SparseProduct(torch.autograd.Function):
    """SciPy takes a third of the time that torch does to gather and scatter short rows."""

    @staticmethod
    def forward(context: Any, table: Tensor, weights: csr_array) -> Tensor:
        context.weights = weights
        return torch.from_numpy(weights @ table.detach().numpy())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.weights.T @ gradients[0].numpy()), None
