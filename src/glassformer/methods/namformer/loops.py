"""The compiled loops of a training step. Rows come last, where they vectorise."""

from collections.abc import Callable
from typing import Any

import numba
from numpy import float32, ndarray

# Abramowitz and Stegun 7.1.28: erf(x) is 1 - p(x)^-16 within 3e-7. Here x is in deviations.
_ERF = (0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638)
_P = tuple(float32(a / 2 ** (k / 2)) for k, a in enumerate(_ERF, 1))
_SLOPE = tuple(float32(8 * k * a) for k, a in enumerate(_P, 1))  # of p, times 16 / 2
_SURE = float32(8)  # deviations, beyond which a gate is shut or open
_ONE, _HALF, _EPSILON = float32(1), float32(0.5), float32(1e-5)  # the last is torch's


def _compiled(loop: Callable[..., None]) -> Any:
    try:
        return numba.njit(loop, error_model="numpy", fastmath={"contract"}, cache=True)
    except RuntimeError:  # no folder can be written to, so each process compiles
        return numba.njit(loop, error_model="numpy", fastmath={"contract"})


@_compiled
def fill_table(layout: tuple, weights: tuple, table: ndarray) -> None:
    """As `Embeddings` does. `spans` has each feature's first, middle, last knot + 1 and end."""
    (spans, step_size, position, waves), (own, bias, slope, height) = layout, weights
    for j in range(len(spans)):
        first, middle, after, end = spans[j, 0], spans[j, 1], spans[j, 2], spans[j, 3]
        for k in range(table.shape[1]):
            level, line, wave = bias[j, k], slope[j, k], height[j, k]
            running = level
            for entry in range(first, min(middle + 1, after)):
                running -= step_size[entry] * own[entry, k]
            for entry in range(first, after):
                running += step_size[entry] * own[entry, k]
                table[entry, k] = running + line * position[entry] + wave * waves[entry, k]
            for entry in range(after, end):
                table[entry, k] = level + step_size[entry] * own[entry, k]


@_compiled
def fill_table_back(layout: tuple, gradients: tuple, table: ndarray) -> None:
    """The weights' gradients, from the table's."""
    (spans, step_size, position, waves), (own, bias, slope, height) = layout, gradients
    for j in range(len(spans)):
        first, middle, after, end = spans[j, 0], spans[j, 1], spans[j, 2], spans[j, 3]
        for k in range(table.shape[1]):
            below = line = wave = float32(0)
            for entry in range(first, after):
                own[entry, k] = -below * step_size[entry]
                below += table[entry, k]
                line += table[entry, k] * position[entry]
                wave += table[entry, k] * waves[entry, k]
            above = float32(0)
            for entry in range(after - 1, middle, -1):
                above += table[entry, k]
                own[entry, k] = above * step_size[entry]
            for entry in range(after, end):
                own[entry, k] = table[entry, k] * step_size[entry]
                below += table[entry, k]
            bias[j, k], slope[j, k], height[j, k] = below, line, wave


@_compiled
def look_up(table: ndarray, entry: ndarray, fraction: ndarray, tokens: ndarray) -> None:
    """From (rows, features) to (features, width, rows)."""
    for j in range(tokens.shape[0]):
        for row in range(tokens.shape[2]):
            low, high, part = table[entry[row, j]], table[entry[row, j] + 1], fraction[row, j]
            for k in range(tokens.shape[1]):
                tokens[j, k, row] = low[k] + part * (high[k] - low[k])


@_compiled
def look_up_back(table: ndarray, entry: ndarray, fraction: ndarray, tokens: ndarray) -> None:
    """Adds the tokens' gradient to the table's."""
    for j in range(tokens.shape[0]):
        for row in range(tokens.shape[2]):
            low, high, part = table[entry[row, j]], table[entry[row, j] + 1], fraction[row, j]
            for k in range(tokens.shape[1]):
                whole = tokens[j, k, row]
                low[k] += whole - part * whole
                high[k] += part * whole


@_compiled
def add_products(left: ndarray, turn_left: bool, right: ndarray, turn: bool, out: ndarray) -> None:
    """A product of two small matrices for each row. Either may be transposed first."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            total = out[i, j]
            for k in range(right.shape[1] if turn else right.shape[0]):
                x, y = left[k, i] if turn_left else left[i, k], right[j, k] if turn else right[k, j]
                for row in range(len(total)):
                    total[row] += x[row] * y[row]


@_compiled
def normalise(inputs: ndarray, out: ndarray, sums: ndarray) -> None:
    """Layer normalisation. `sums` is (2, rows) of zeros, and keeps 1 / the deviation."""
    share, mean, scale = _ONE / float32(len(inputs)), sums[0], sums[1]
    for k in range(len(inputs)):
        for row in range(len(mean)):
            mean[row] += share * inputs[k, row]
    for k in range(len(inputs)):
        for row in range(len(mean)):
            out[k, row] = centred = inputs[k, row] - mean[row]
            scale[row] += share * centred * centred
    for row in range(len(mean)):
        scale[row] = (scale[row] + _EPSILON) ** -_HALF
    for k in range(len(inputs)):
        for row in range(len(mean)):
            out[k, row] *= scale[row]


@_compiled
def normalise_back(
    gradient: ndarray, normed: ndarray, scale: ndarray, sums: ndarray, out: ndarray
) -> None:
    """Adds the inputs' gradient to `out`. `sums` is (2, rows) of zeros."""
    share, mean, along = _ONE / float32(len(out)), sums[0], sums[1]
    for k in range(len(out)):
        for row in range(len(mean)):
            mean[row] += share * gradient[k, row]
            along[row] += share * gradient[k, row] * normed[k, row]
    for k in range(len(out)):
        for row in range(len(mean)):
            out[k, row] += scale[row] * (gradient[k, row] - mean[row] - along[row] * normed[k, row])


@_compiled
def geglu(value: ndarray, gate: ndarray, out: ndarray) -> None:
    """Of flat arrays. `value` becomes the slope in the gate, and `gate` that in the value."""
    for i in range(len(out)):
        v, g = value[i], gate[i]
        x = min(abs(g), _SURE)
        p = _P[0] + x * (_P[1] + x * (_P[2] + x * (_P[3] + x * (_P[4] + x * _P[5]))))
        slope = _SLOPE[2] + x * (_SLOPE[3] + x * (_SLOPE[4] + x * _SLOPE[5]))
        inverse = _ONE / (_ONE + x * p)
        power = inverse * inverse
        power *= power
        power *= power
        power *= power
        density = (_SLOPE[0] + x * (_SLOPE[1] + x * slope)) * power * inverse
        share = _HALF * power if g < 0 else _ONE - _HALF * power
        out[i], value[i], gate[i] = v * g * share, v * (share + g * density), g * share
