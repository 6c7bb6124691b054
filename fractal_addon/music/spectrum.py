"""The power of a sound in a few bands of pitch, a hundred times a second."""

import functools
import math
from collections.abc import Generator, Iterable

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats.sounds import Block

RATE = 100  # rows per second
LONGEST = 3 * 3600  # seconds
# These are the bands' edges in hertz. They are evenly spaced on the mel scale, apart from the narrow lowest two.
EDGES = np.array([25, 80, *(700 * (np.geomspace(1 + 150 / 700, 1 + 10_000 / 700, 27) - 1))])
TOP_OF_BASS = 140  # hertz. A band that starts below this is bass.
_WINDOW_SECONDS = 0.035
_ROWS_AT_ONCE = 128  # Their windows fit in the processor's cache.

Floats = NDArray[np.float32]


def silence(rows: int) -> Floats:
    """Returns a spectrum of this many rows that holds no sound. Raises InputError if it is past the limit."""
    _check_length(rows)
    return np.zeros((rows, len(EDGES) - 1), np.float32)


def _check_length(rows: int) -> None:
    if rows > (LONGEST + 1) * RATE:
        raise InputError(f"A sound may be {LONGEST // 3600} hours long at most.")


def spectrum(blocks: Iterable[Block], seconds: float = math.inf) -> Generator[float, None, Floats]:
    """Returns the power by row and band, for the first `seconds` at most. Row i is centred i / RATE seconds in.

    It yields the seconds that it has read so far.
    """
    parts, done = [silence(0)], 0
    held, first = np.zeros(0, np.float32), 0  # the samples that later rows need, and the index of the first of them
    for samples, rate in blocks:
        window, bounds = _window_and_bounds(rate)
        if not (done or len(held)):
            held = np.zeros(len(window) // 2, np.float32)
        held = np.concatenate([held, np.nan_to_num(samples, posinf=0, neginf=0)])
        count = math.ceil(min((first + len(held) - len(window)) / rate, seconds) * RATE)
        _check_length(count)
        starts = (np.arange(done, count + 1) * (rate / RATE)).astype(np.intp) - first
        if count > done:
            windows = np.lib.stride_tricks.sliding_window_view(held, len(window))
            for some in np.split(starts[:-1], range(_ROWS_AT_ONCE, count - done, _ROWS_AT_ONCE)):
                waves = np.fft.rfft(windows[some] * window).astype(np.complex64, copy=False)
                squares = np.square(waves[:, : bounds[-1] + 1].view(np.float32))
                parts.append(np.add.reduceat(squares, bounds * 2, 1)[:, :-1] * (np.diff(bounds) > 0))
            held, first, done = held[starts[-1] :], first + int(starts[-1]), count
        if done >= seconds * RATE:
            break
        yield done / RATE
    return np.concatenate(parts)


@functools.lru_cache(4)
def _window_and_bounds(rate: float) -> tuple[Floats, NDArray[np.intp]]:
    """Returns a Hann window whose FFT's squares sum to the sound's power, and the first bin of each band."""
    quick_lengths = (factor * 2**power for factor in (4, 5, 6) for power in range(1, 16))
    size = min(quick_lengths, key=lambda each: abs(each - rate * _WINDOW_SECONDS))
    window, bounds = np.hanning(size + 2)[1:-1], np.ceil(EDGES * size / rate).astype(np.intp).clip(0, size // 2)
    return (window * math.sqrt(2 / (size * (window**2).sum()))).astype(np.float32), bounds
