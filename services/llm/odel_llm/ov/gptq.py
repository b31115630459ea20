"""GPTQ (Frantar et al.): rounding a layer's weights to four bits so that its outputs change as little as they can.

The inputs of a layer are strongly correlated, so the weights that are rounded later can make up for the error of the
earlier ones. NNCF has this too, but in a form that is far too slow for a first start on a small CPU.
"""

from dataclasses import dataclass

import numpy as np

LOWEST, HIGHEST = -8, 7
# Correlations are used within so many inputs. Wider, the cost grows with the square, and a short text cannot tell them.
_SLAB = 2048
_DAMPING = 0.3
_WEIGHTS_AT_ONCE = 2**16
# Where a group's largest weight may fall. Past the lowest code it is clipped, which leaves finer steps for the rest.
_REACHES = np.array([-7.5, -8.25, -9.0, -9.75, -10.5], np.float32)
# Scales are stored in 16 bits, and none may be zero.
_LEAST_SCALE = 1e-7


@dataclass(frozen=True)
class Rounded:
    codes: np.ndarray
    """Outputs by groups by the inputs of a group."""
    scales: np.ndarray
    """Outputs by groups by one. A weight is its code times its scale."""


def rounded(weights: np.ndarray, inputs: np.ndarray, group: int) -> Rounded:
    """`weights` has a row for each output, and `inputs` one for each token of the calibration text."""
    groups = weights.shape[1] // group
    slabs = np.array_split(np.arange(groups) * group, -(-weights.shape[1] // _SLAB))
    columns = [slice(starts[0], starts[-1] + group) for starts in slabs]
    parts = [_rounded_slab(weights[:, each], np.ascontiguousarray(inputs[:, each]), group) for each in columns]
    return Rounded(np.hstack([part.codes for part in parts]), np.hstack([part.scales for part in parts]))


def _rounded_slab(weights: np.ndarray, inputs: np.ndarray, group: int) -> Rounded:
    hessian = inputs.T @ inputs
    energy = hessian.diagonal()
    # The median, because a few inputs are thousands of times as large as the rest.
    importance = energy * 1.001 + _DAMPING * np.median(energy) + 1e-12
    np.fill_diagonal(hessian, importance)
    scales = _scales(weights.reshape(len(weights), -1, group), importance.reshape(-1, group))

    # Rounding goes from the last column to the first, so the largest inputs have all the others to make up for them.
    order = importance.argsort()
    factor = np.linalg.cholesky(hessian[order][:, order])
    feedback, steps, groups = (factor / factor.diagonal()).T, _transposed(scales[..., 0]), order // group
    errors = _transposed(weights)[order]
    wanted, codes = errors.copy(), np.empty(errors.shape, np.int8)
    for done, column in enumerate(reversed(range(len(order))), 1):
        step = steps[groups[column]]
        codes[order[column]] = code = _nearest(wanted[column] / step)
        errors[column] -= code * step
        # Errors are passed on in runs of 1, 2, 1, 4, 1, 2, 1, 8 columns, so that most of the work is in large products.
        run = done & -done
        ahead, behind = slice(max(0, column - run), column), slice(column, column + run)
        wanted[ahead] += np.dot(feedback[ahead, behind], errors[behind])
    return Rounded(_transposed(codes).reshape(len(weights), -1, group), scales)


def _scales(weights: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """For each group, the one with which plain rounding errs least, weighted by how large each input is."""
    found = []
    for rows in np.array_split(weights, -(-weights.size // _WEIGHTS_AT_ONCE)):
        largest = np.take_along_axis(rows, np.abs(rows).argmax(-1, keepdims=True), -1)
        tried = np.where(np.abs(tried := largest / _REACHES) < _LEAST_SCALE, _LEAST_SCALE, tried)
        tried = tried.astype(np.float16).astype(np.float32)
        losses = []
        for scale in np.split(tried, len(_REACHES), -1):
            error = rows / scale
            error -= _nearest(error)
            losses.append(np.vecdot(np.square(error, out=error), importance))
        found.append(np.take_along_axis(tried, (np.stack(losses, -1) * tried**2).argmin(-1, keepdims=True), -1))
    return np.concatenate(found)


def _nearest(values: np.ndarray) -> np.ndarray:
    codes: np.ndarray = np.rint(values)
    return codes.clip(LOWEST, HIGHEST, out=codes)


def _transposed(matrix: np.ndarray) -> np.ndarray:
    """In strips that fit the processor's cache, which is several times as quick as in one go."""
    turned = np.empty(matrix.shape[::-1], matrix.dtype)
    for row in range(0, len(matrix), 16):
        turned[:, row : row + 16] = matrix[row : row + 16].T
    return turned
