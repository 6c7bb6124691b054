"""What is heard in a sound: a few named signals from 0 to 1, and its tempo."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..parameters.kinds import Number, Whole
from . import beats
from .spectrum import EDGES, RATE, TOP_OF_BASS, Floats

SIGNALS = {
    "level": "How loud the sound is",
    "bass": "How loud its low notes are",
    "middle": "How loud its voices and chords are",
    "treble": "How loud its cymbals and hiss are",
    "hits": "A jump at each kick, which dies away",
    "beat": "A jump at each beat, which dies away",
}
BPM = Number(120, "The tempo, in beats per minute", section="", label="BPM", limits=(20, 400)).copy("bpm")
BARS = Whole(4, "How many bars, of four beats each", section="", limits=(1, 10_000)).copy("bars")
_PITCHES = {"level": (0, 1e6), "bass": (0, TOP_OF_BASS), "middle": (TOP_OF_BASS, 2500), "treble": (2500, 1e6)}
_QUIETEST = 1e-4  # A sound that never passes this amplitude is silence.
_RELEASE = 0.13  # the seconds in which a signal falls by a factor of e
_SHORTEST = 10  # rows

Values = NDArray[np.float64]


def seconds_of(bars: int, bpm: float) -> float:
    return float(BARS.parse(bars) * 4 * 60 / BPM.parse(bpm))


class Heard(NamedTuple):
    """A sound's signals. Times are in seconds from its start."""

    levels: Floats  # a row of `RATE` values a second, for each of the signals that are a loudness
    hits: Values
    strengths: Values  # of the hits
    beats: Values
    bpm: float  # 0 if it has no beat

    @classmethod
    def of(cls, power: Floats, bpm: float | None = None) -> "Heard":
        """Listens to a spectrum. `bpm` is its tempo, if that is known. Raises InputError if it is silent."""
        if 0 < len(power) < _SHORTEST:
            raise InputError("The sound is shorter than a tenth of a second, so there is nothing to move to.")
        if not len(power) or power.sum(1).max() < _QUIETEST**2:
            raise InputError("The sound is silent, so there is nothing to move to.")
        flux = beats.onsets(power)
        gaps = np.array([60 * RATE / BPM.parse(bpm)]) if bpm else beats.periods(flux)
        beat_rows = np.zeros(0, np.intp) if gaps is None else beats.beats(flux, gaps)
        hit_rows, strengths = beats.hits(power, beat_rows)
        tempo = bpm or (beats.tempo(beat_rows) if len(beat_rows) > 1 else 0)
        return cls(_levels(power), hit_rows / RATE, strengths.astype(float), beat_rows / RATE, tempo)

    @property
    def seconds(self) -> float:
        return float(self.levels.shape[1] / RATE)

    def signal(self, name: str, times: Values) -> Values:
        """Returns a signal at these evenly spaced times, such as those of frames. A jump lands on the nearest one."""
        step, values = times[1] - times[0], np.zeros(len(times))
        if name in _PITCHES:
            strengths = self.levels[list(_PITCHES).index(name)]
            moments = np.arange(len(strengths)) / RATE
            values = np.interp(times, moments, strengths, 0, 0)
        else:
            moments, strengths = (self.hits, self.strengths) if name == "hits" else self._spaced_beats
        places = np.rint((moments - times[0]) / step).astype(np.intp)
        is_within = (places >= 0) & (places < len(times))
        np.maximum.at(values, places[is_within], strengths[is_within])
        # It rises at once and falls slowly. In logarithms, that is a running maximum.
        fall = np.arange(len(times)) * (step / _RELEASE)
        released = np.exp(np.maximum.accumulate(np.log(values + 1e-12) + fall) - fall)
        return np.where(released < 0.02, 0, released)

    @property
    def _spaced_beats(self) -> tuple[Values, Values]:
        """Returns the beats with their strengths, or every other one if they are too quick to flash safely."""
        moments = self.beats[:: 1 + (self.bpm > 60 * RATE / beats.LEAST_GAP)]
        return moments, np.ones(len(moments))


def _levels(power: Floats) -> Floats:
    """Returns the loudness in each range of pitch, scaled so that the sound's own loud moments reach 1."""
    ranges = np.array([(low <= EDGES[:-1]) & (EDGES[:-1] < high) for low, high in _PITCHES.values()], np.float32)
    amplitudes = np.sqrt(ranges @ power.T)
    quiet, loud = np.percentile(amplitudes[:, amplitudes[0] >= _QUIETEST / 2], (5, 97), 1)[..., None]
    # A range that holds next to nothing is not turned up to match the others.
    scaled = (amplitudes - quiet / 2) / (np.maximum(loud, loud[0] * 0.02) - quiet / 2)
    return scaled.clip(0, 1).astype(np.float32)
