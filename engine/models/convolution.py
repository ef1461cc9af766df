"""The public `convolve`, which works on plain arrays and inside a compiled step.

A direct sum is written with numpy's own operations, so a compiled step traces it like the user's
code. An FFT always runs in numpy. The engines "cpu" and "numpy" give identical results.
"""

import math
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.system import threads
from lifescope.engine.system.errors import OptionError, quoted

_DType = np.dtype[Any]

_PAD_MODES: dict[str, Any] = {"wrap": "wrap", "dead": "constant", "nearest": "edge"}
_MOST_DIRECT_WEIGHTS = 49  # A float kernel with more weights than this is faster by FFT.
_FFT_BAND_CELLS = 1 << 17


def convolve(array: ArrayLike, kernel: ArrayLike, edges: str = "wrap") -> NDArray[Any]:
    """Return the weighted sum of each cell's neighbourhood.

    Use it in place of scipy's convolutions, which cannot be compiled and use one core. As in
    scipy, the kernel is flipped.

    Parameters
    ----------
    array : array_like
        The cells: bools, integers or floats, in any number of dimensions.
    kernel : array_like
        The weights, with as many dimensions as `array`. A side of even length is centred as
        `scipy.signal.convolve2d` centres it.
    edges : {"wrap", "dead", "nearest"}, default "wrap"
        What lies beyond each edge: the opposite edge, zeros, or copies of the nearest cell.

    Returns
    -------
    ndarray
        An array of the same shape, whose dtype is ``np.result_type(array, kernel)`` with bools
        taken as uint8. A float result is computed by FFT if the kernel has more than 49 nonzero
        weights. Unless all the numbers are whole, an FFT leaves rounding errors even where the
        exact result is zero.

    Examples
    --------
    >>> import numpy as np
    >>> import lifescope as ls
    >>> ls.convolve(np.eye(3, dtype=bool), [[1, 1, 1], [1, 0, 1], [1, 1, 1]], edges="dead")
    array([[1, 2, 1],
           [2, 2, 2],
           [1, 2, 1]])
    """
    # A compiled step's traced array claims ndarray as its `__class__`, and must not be converted.
    cells: Any = array if array.__class__ is np.ndarray else _as_array(array, "array")
    weights = np.flip(_as_array(kernel, "kernel"))
    _check(cells, weights, edges)
    dtype = np.result_type(
        *(np.uint8 if one.dtype.kind == "b" else one.dtype for one in (cells, weights))
    )
    if dtype.kind != "f" and np.abs(weights.astype(float)).sum() > np.iinfo(dtype).max:
        raise OptionError(
            f"the kernel's weights add up to more than the result's dtype, {dtype}, can hold",
            "give the kernel a wider dtype, as with kernel.astype(np.int32)",
        )
    is_wide = dtype.kind == "f" and np.count_nonzero(weights) > _MOST_DIRECT_WEIGHTS
    if not is_wide or cells.device == "gpu":
        return _sum_of_shifts(cells, weights, edges, dtype)
    arguments = cells, weights.astype(dtype), edges
    if type(cells) is np.ndarray:
        return convolve_by_fft(*arguments)
    traced: NDArray[Any] = cells.__array_function__(convolve_by_fft, [], arguments, {})
    return traced


def _padded(cells: NDArray[Any], weights: NDArray[Any], edges: str) -> NDArray[Any]:
    widths = [(length // 2, (length - 1) // 2) for length in weights.shape]
    return np.pad(cells, widths, _PAD_MODES[edges])


def _as_array(given: Any, name: str) -> NDArray[Any]:
    if np.ma.is_masked(given):
        raise OptionError(f"the {name} has masked cells", "fill them first, as with .filled(0)")
    try:
        return np.asarray(given)
    except ValueError:
        raise OptionError(f"the rows of the {name} differ in length") from None


def _check(cells: Any, weights: NDArray[Any], edges: str) -> None:
    if not isinstance(edges, str) or edges not in _PAD_MODES:
        raise OptionError(f'edges must be "wrap", "dead" or "nearest", not {quoted(edges)}')
    for name, one in ("array", cells), ("kernel", weights):
        if one.dtype.kind not in "biuf" or not (one.size and one.ndim):
            raise OptionError(
                f"the {name} must be an array of bools, integers or floats, with at least one cell"
            )
    if cells.ndim != weights.ndim:
        raise OptionError(
            f"the array has {cells.ndim} dimensions and the kernel has {weights.ndim}",
            "give the kernel a side of length 1 along each axis that it leaves alone",
        )


def _sum_of_shifts(
    cells: NDArray[Any], weights: NDArray[Any], edges: str, dtype: _DType
) -> NDArray[Any]:
    """Convolve `cells` directly, by adding up a shifted copy for each weight that is not zero."""
    shape, sum_dtype = cells.shape, _narrowest_sum(cells.dtype, weights, dtype)
    padded = _padded(cells, weights, edges).astype(sum_dtype)
    total = np.zeros_like(padded[tuple(map(slice, shape))])
    for corner in np.argwhere(weights).tolist():
        part = padded[tuple(slice(at, at + side) for at, side in zip(corner, shape, strict=True))]
        weight = weights[*corner].astype(sum_dtype)
        total += part if dtype.kind != "f" and weight == 1 else weight * part
    return total if sum_dtype == dtype else total.astype(dtype)


def _narrowest_sum(cell_dtype: _DType, weights: NDArray[Any], dtype: _DType) -> _DType:
    """Return the narrowest dtype in which a convolution's weighted sum cannot overflow.

    Narrow dtypes are faster. If none narrower than the result's `dtype` is safe, return that.
    """
    if dtype.kind != "f":
        largest_cell = 1 if cell_dtype.kind == "b" else 1 << 8 * cell_dtype.itemsize
        largest_sum = largest_cell * np.abs(weights.astype(float)).sum()
        for size in 1, 2, 4:
            if size < dtype.itemsize and largest_sum < 1 << 8 * size - 1:
                return np.dtype(f"i{size}")
    return dtype


def convolve_by_fft(cells: NDArray[Any], weights: NDArray[Any], edges: str) -> NDArray[Any]:
    """Convolve a numpy array by FFT with float `weights`, which are the kernel already flipped.

    `Simulation.explain` shows this function's name to the user.
    """
    if not (np.isfinite(cells).all() and np.isfinite(weights).all()):
        # An FFT would spread one NaN over the whole array.
        return _sum_of_shifts(cells, weights, edges, weights.dtype)
    padded, kernel = _padded(cells, weights, edges), np.flip(weights)
    if all((one == np.rint(one)).all() for one in (kernel, cells)):
        # Whole numbers are counts, which a rule may test for equality, so they must come out exact.
        counts: NDArray[Any] = np.rint(_by_fft(padded, kernel.astype(float))) + 0
        return counts.astype(kernel.dtype)
    return _by_fft(padded, kernel)


def _by_fft(padded: NDArray[Any], kernel: NDArray[Any]) -> NDArray[Any]:
    """Convolve by FFT, and return the cells for which the whole kernel lies inside `padded`.

    The FFT of the first axis is taken apart from the others, so that threads can share the work.
    """
    if padded.ndim == 1:
        return _by_fft(padded[None], kernel[None]).ravel()
    height, *sides = map(_fast_length, padded.shape)
    axes = range(1, padded.ndim)
    kept = [slice(one - 1, length) for one, length in zip(kernel.shape, padded.shape, strict=True)]
    kernel_rows = np.fft.rfftn(kernel, sides, axes)
    spectrum = np.empty((len(padded), *kernel_rows.shape[1:]), kernel_rows.dtype)
    result = np.empty(padded[*kept].shape, kernel.dtype)

    def transform_rows(band: slice) -> None:
        spectrum[band] = np.fft.rfftn(padded[band].astype(kernel.dtype, copy=False), sides, axes)

    def convolve_columns(band: slice) -> None:
        columns = np.fft.fft(spectrum[:, band], height, axis=0)
        columns *= np.fft.fft(kernel_rows[:, band], height, axis=0)
        spectrum[: len(result), band] = np.fft.ifft(columns, axis=0)[kept[0]]

    def restore_rows(band: slice) -> None:
        result[band] = np.fft.irfftn(spectrum[: len(result)][band], sides, axes)[:, *kept[1:]]

    _in_bands(transform_rows, len(padded), padded.size)
    _in_bands(convolve_columns, spectrum.shape[1], padded.size)
    _in_bands(restore_rows, len(result), padded.size)
    return result


def _in_bands(work: Callable[[slice], None], length: int, cells: int) -> None:
    """Split `range(length)` into slices, and call `work` on each of them in parallel.

    The slices do not depend on the number of threads.
    """
    size = 16 * math.ceil(length * _FFT_BAND_CELLS / cells / 16)
    bands = [slice(start, start + size) for start in range(0, length, size)]
    threads.share_bands(
        lambda _, band: work(band), bands, min(threads.cores(), len(bands)), stop=lambda: False
    )


def _fast_length(least: int) -> int:
    """Return a fast FFT length: the first from `least` up that has no prime factor above 5."""
    # Such a length divides a high enough power of 30, which is 2 * 3 * 5.
    return next(length for length in count(least) if not pow(30, length.bit_length(), length))
