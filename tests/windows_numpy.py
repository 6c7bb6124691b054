"""This pytest plugin gives numpy 1 the 32-bit default integer that it has on Windows."""

import functools

import numpy as np

assert np.__version__.startswith("1."), np.__version__


def _holds_numpy(value):
    return isinstance(value, np.ndarray | np.generic) or (
        isinstance(value, list | tuple) and any(map(_holds_numpy, value))
    )


def _narrowing(make, values):
    """`values` are the arguments that decide the result's type."""

    @functools.wraps(make)
    def narrowed(*args, **options):
        made = make(*args, **options)
        is_typed = "dtype" in options or any(isinstance(arg, type | np.dtype | str) for arg in args)
        if made.dtype != np.int64 or is_typed or _holds_numpy(args[values]):
            return made
        return narrow if ((narrow := made.astype(np.int32)) == made).all() else made

    return narrowed


def _summing(add):
    """Small integers are summed as the default one."""

    @functools.wraps(add)
    def summed(values, *args, **options):
        kind = np.asarray(values).dtype
        if kind.kind in "bi" and kind.itemsize <= 4 and len(args) < 2:
            options.setdefault("dtype", np.int32)
        return add(values, *args, **options)

    return summed


np.array, np.asarray, np.atleast_1d = (_narrowing(make, slice(1)) for make in (np.array, np.asarray, np.atleast_1d))
np.arange, np.full = _narrowing(np.arange, slice(3)), _narrowing(np.full, slice(1, 2))
np.sum, np.cumsum, np.prod = map(_summing, (np.sum, np.cumsum, np.prod))
