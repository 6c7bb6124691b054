"""Makes up music whose beats and kicks are known exactly."""

import wave

import numpy as np


def track(bpm, seconds=20, rate=22_050, seed=0, lead=0.0, kicks_on=(0, 1, 2, 3)):
    """Returns the samples, the beats' times and the kicks' times. It has drums, an off-beat bass line and chords."""
    random, beat = np.random.default_rng(seed), 60 / bpm
    samples, age = np.zeros(round((seconds + 3) * rate)), np.arange(rate // 2) / rate

    def play(time, sound):
        start = round(time * rate)
        samples[start : start + len(sound)] += sound

    kick = np.sin(2 * np.pi * (50 * age + 3 * (1 - np.exp(-age * 35)))) * np.exp(-age * 14)
    hiss = np.diff(random.normal(size=len(age) + 1))
    beats = np.arange(lead, seconds - 0.1, beat)
    for count, time in enumerate(beats):
        root = 55 * 2 ** (random.choice([0, 3, 5, 7]) / 12)
        play(time, kick * (count % 4 in kicks_on) * random.uniform(0.45, 0.55))
        play(time, (hiss * 0.08 + np.sin(age * 1200) * 0.15) * np.exp(-age * 22) * (count % 2))
        play(time, sum(np.sin(2 * np.pi * root * each * age) for each in (4, 6, 9.5)) * np.sin(age * 2 * np.pi) * 0.03)
        play(time + beat / 2, np.sin(2 * np.pi * root * age) * np.minimum(age * 60, 1) * np.exp(-age * 12) * 0.2)
        for part in range(4):
            play(time + beat * part / 4 + random.uniform(0, 0.004), hiss * np.exp(-age * 90) * (0.01, 0.03)[part == 2])
    kicks = beats[np.isin(np.arange(len(beats)) % 4, kicks_on)]
    return samples[: round(seconds * rate)].astype(np.float32), beats, kicks


def write(path, samples, rate=22_050, channels=1, width=2):
    levels = np.repeat(np.rint(samples.clip(-1, 1) * (2.0**31 - 256)).astype("<i4"), channels)
    data = levels.view(np.uint8).reshape(-1, 4)[:, -width:] ^ (128 * (width == 1))
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(data.astype(np.uint8).tobytes())
    return str(path)


def f_measure(truth, found, window=0.07):
    """Returns the best of the usual measure at the truth's own pace, at double time, or at either half time."""

    def agreement(wanted):
        matched = (abs(wanted[:, None] - found) <= window).any(1).sum()
        return 2 * matched / (len(wanted) + len(found))

    doubled = np.interp(np.arange(len(truth) * 2 - 1) / 2, np.arange(len(truth)), truth)
    return max(map(agreement, (truth, doubled, truth[::2], truth[1::2])))
