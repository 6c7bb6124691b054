"""Finds a sound's tempo, its beats and its hits. Times are in rows of its spectrum.

The beats come from dynamic programming, as in Ellis, "Beat tracking by dynamic programming", 2007.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .spectrum import EDGES, RATE, TOP_OF_BASS, Floats

Rows = NDArray[np.intp]

SLOWEST, FASTEST = 50, 220  # the tempos that can be found, in beats per minute
_USUAL_TEMPO = 120
_LEAST_REGULARITY = 0.08  # the autocorrelation below which a sound has no beat
_LEAST_ONSET = 0.02  # the mean rise of the bands' logarithms that a sound's sharper moments must reach
_TIGHTNESS = 1500  # how much an uneven gap between two beats costs
_STRETCH, _STRIDE = 24 * RATE, 12 * RATE  # The tempo is measured over stretches of this length, this far apart.
_DRIFT = 0.12  # how far the tempo of a stretch may be from the whole sound's
_MULTIPLES = (0.5, 1, 2, 4, 8)  # A period is judged by the autocorrelation at these multiples of it.
_PERIODS = np.geomspace(60 * RATE / FASTEST, 60 * RATE / SLOWEST, 1000)
# Pictures that flash more than three times a second can cause seizures, so hits are kept this far apart.
LEAST_GAP = math.ceil(RATE / 3)
_WEAKEST_HIT = 0.45  # as a share of the strongest hit nearby


def running(values: Floats, reach: int) -> Floats:
    """Returns the mean of the values within `reach` rows of each."""
    totals = np.cumsum(np.pad(values, (reach + 1, reach), "edge"), dtype=np.float64)
    return ((totals[2 * reach + 1 :] - totals[: -2 * reach - 1]) / (2 * reach + 1)).astype(np.float32)


def _greatest_near(values: Floats, reach: int) -> Floats:
    """Returns the greatest of the values within `reach` rows of each."""
    greatest, width = np.pad(values, reach), 1
    while width < 2 * reach + 1:
        step = min(width, 2 * reach + 1 - width)
        greatest, width = np.maximum(greatest[step:], greatest[:-step]), width + step
    return greatest


def _rise(values: Floats) -> Floats:
    """Returns how much each row has gained from the one before it to the one after it, or 0 if it has lost."""
    padded = np.concatenate([values[:1] * 0, values, values[-1:]])
    return np.maximum(padded[2:] - padded[:-2], 0)


def onsets(power: Floats) -> Floats:
    """Returns how sharply the sound rises at each row, which is its spectral flux. The bass counts most."""
    floor, total = float(power.mean()) * 0.003 + 1e-30, np.zeros(len(power), np.float32)
    weights = np.where(EDGES[:-1] < TOP_OF_BASS, 4, 1)
    for band, weight in zip(power.T, weights / weights.sum(), strict=True):
        total += _rise(np.log1p(band / floor)) * weight
    return total


def periods(flux: Floats) -> NDArray[np.float64] | None:
    """Returns the rows from one beat to the next in each stretch of the sound, or None if it has no beat."""
    if np.percentile(flux, 98) < _LEAST_ONSET:
        return None
    even = running(flux, 1) - running(flux, RATE // 2)
    padded, lags = np.pad(even, (_STRIDE // 2, _STRETCH)), np.arange(math.ceil(_PERIODS[-1] * _MULTIPLES[-1]) + 2)
    scores = []
    for start in range(0, len(flux), _STRIDE):
        likeness = np.fft.irfft(abs(np.fft.rfft(padded[start : start + _STRETCH], 4096)) ** 2)[: len(lags)]
        scores.append(np.mean([np.interp(_PERIODS * each, lags, likeness) for each in _MULTIPLES], 0))
    overall = np.sum(scores, 0) / (2 * float(even @ even) + 1e-30)
    best = np.argmax(overall * np.exp(np.log2(_PERIODS * _USUAL_TEMPO / (60 * RATE)) ** 2 * -0.5))
    if overall[best] < _LEAST_REGULARITY:
        return None
    near = abs(np.log(_PERIODS / _PERIODS[best])) < _DRIFT
    # A stretch that has little beat of its own takes the whole sound's.
    return _PERIODS[near][np.argmax(np.array(scores)[:, near] + np.mean(scores, 0)[near] * 0.3, 1)]


def beats(flux: Floats, gaps: NDArray[np.float64]) -> Rows:
    """Returns the rows of the beats: those of strong onsets that lie about one of the `gaps` of `periods` apart."""
    strength = running(flux, 1) / (flux.std() + 1e-30)
    longest = math.ceil(gaps.max() * 1.5)
    totals, before = np.zeros(longest + len(flux)), np.full(len(flux), -1)
    start = 0
    while start < len(flux):  # No beat follows another within one batch of rows, so the batch is done at once.
        period = gaps[min(start // _STRIDE, len(gaps) - 1)]
        steps = np.arange(round(period * 0.7), round(period * 1.4))
        rows = np.arange(start, min(start + steps[0], len(flux)))
        choices = totals[longest + rows[:, None] - steps] - np.log(steps / period) ** 2 * _TIGHTNESS
        totals[longest + rows], before[rows] = strength[rows] + choices.max(1), rows - steps[choices.argmax(1)]
        start += len(rows)
    ending = totals[longest:][-round(gaps[-1]) :]
    found = [len(flux) - len(ending) + int(ending.argmax())]
    while before[found[-1]] >= 0:
        found.append(before[found[-1]])
    rows = np.array(found[::-1])
    heard = np.flatnonzero(strength[rows] > np.median(strength[rows]) * 0.25)
    return rows[heard[0] : heard[-1] + 1] if heard.size else rows[:0]


def tempo(rows: Rows) -> float:
    """Returns the beats per minute of two beats or more. One that is all but a whole number is rounded to it."""
    span = max(len(rows) // 4, 1)
    exact = 60 * RATE * span / float(np.median(rows[span:] - rows[:-span]))
    doubt = exact * 1.5 / (span * 60 * RATE / exact)  # A beat's row is known to within one or two.
    return float(round(exact) if abs(exact - round(exact)) < min(doubt, 0.5) else round(exact, 2))


def hits(power: Floats, beat_rows: Rows) -> tuple[Rows, Floats]:
    """Returns the rows of the kicks and their strengths from 0 to 1. A sound with no bass gives its sharpest notes."""
    bass, whole = (np.sqrt(each.sum(1)) for each in (power[:, EDGES[:-1] < TOP_OF_BASS], power))
    strength = _rise(bass) + _rise(whole) * 0.2
    strength = np.where(strength > running(whole, 5) * 0.12, strength, 0)  # A steady note only wavers.
    on_beat = np.zeros(len(strength), np.float32)
    on_beat[beat_rows] = 1
    favoured = strength * (1 + _greatest_near(on_beat, 4) * 0.5)
    nearby = np.maximum(_greatest_near(favoured, 2 * RATE), _greatest_near(favoured, 30 * RATE) * 0.4)
    peaks = np.flatnonzero((favoured == _greatest_near(favoured, 5)) & (favoured > nearby * _WEAKEST_HIT))
    is_taken, kept = np.zeros(len(strength), bool), []
    for row in peaks[np.argsort(-favoured[peaks])]:
        if not is_taken[row]:
            is_taken[max(row - LEAST_GAP + 1, 0) : row + LEAST_GAP] = True
            kept.append(row)
    rows = np.array(sorted(kept), np.intp)
    return rows, np.sqrt(favoured[rows] / nearby[rows])
