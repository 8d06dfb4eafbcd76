"""From the user's numbers to float32, which has seven digits."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Enough rows to tell a column's level and spread.
_PROBED_ROWS = 128
# Rounding may take this share of a column's spread.
_TOLERATED_SHARE = 1e-3


class PrecisionWarning(UserWarning):
    """Rounding to float32 has blurred a column."""


def _levels_and_spreads(table: Array) -> tuple[Array, Array]:
    """The median of each column, and its range without the outer tenths. Neither heeds a glitch or a gap."""
    some = table[:: max(1, len(table) // _PROBED_ROWS)].astype(np.float64)
    probe = np.sort(np.where(np.isfinite(some), some, np.nan), axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(probe), axis=0) - 1, 0)
    low, middle, high = np.nan_to_num(
        np.take_along_axis(probe, np.array([last // 10, last // 2, last - last // 10]), 0)
    )
    return middle, high - low


def offset_for(table: Array) -> Array | None:
    """What to take from each column so that float32 keeps its detail. None where nothing is needed."""
    if table.dtype == np.float32:
        return None
    levels, spreads = _levels_and_spreads(table)
    # A column that has not moved yet may do so in small steps, unless float32 holds its value as it is.
    with np.errstate(over="ignore"):
        is_exact = (levels.astype(np.float32) == levels) & (np.abs(levels) < 2**24)
    is_far = np.abs(levels) > np.where(spreads > 0, 2**13 * spreads, np.where(is_exact, np.inf, 2**10))
    if not is_far.any():
        return None
    # A round number, which the other parts of the same data are likely to choose too.
    grid = np.exp2(np.ceil(np.log2(np.where(spreads > 0, 2**6 * spreads, 1))))
    return np.where(is_far, np.round(levels / grid) * grid, 0)


def narrowed(table: Array, offset: Array | None) -> NDArray[np.float32]:
    """Borrows a float32 table unless there is an offset."""
    if table.dtype == np.float32 and offset is None:
        return table if table.flags.aligned and min(table.strides) >= 0 else table.copy()
    result = np.empty_like(table, dtype=np.float32, order="F" if table.flags.f_contiguous else "C")
    with np.errstate(over="ignore"):
        return np.subtract(table, 0 if offset is None else offset, out=result, casting="unsafe")


def warn_if_blurred(table: Array, offset: Array | None, known_spreads: Array | float = 0) -> Array | float:
    """Returns the widest spreads so far. It costs nothing for float32, and little for a single row."""
    if offset is None and (table.dtype == np.float32 or (len(table) == 1 and not np.abs(table).max() > 2**24)):
        return known_spreads
    levels, spreads = _levels_and_spreads(table)
    spreads = np.maximum(spreads, known_spreads)
    rounding = np.abs(levels - (0 if offset is None else offset)) * 2.0**-25
    # Without a spread to go by, an offset must at least do no harm, and whole units must survive.
    tolerated = np.where(spreads > 0, _TOLERATED_SHARE * spreads, np.clip(np.abs(levels) * 2.0**-12, 2.0**-12, 0.5))
    if (blurred := np.flatnonzero(rounding > tolerated)).size:
        warnings.warn(
            f"float32 is too coarse for the columns {blurred.tolist()}, whose values are far from where they began; "
            "subtract their level, or leave out a column of times",
            PrecisionWarning,
            stacklevel=4,
        )
    return spreads
