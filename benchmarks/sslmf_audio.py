"""SSLMF's spectrogram experiment (section 4.3, Tables 5 and 6), on speech from espeak-ng.

Low is the speech in a noisy hall, medium is the speech under a ringtone, and high is the clean
speech less its silent gaps. The data stay fixed while the seed of the networks changes.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import wavfile
from scipy.signal import ShortTimeFFT, lfilter, resample_poly

from benchmarks._rced import rced_estimate
from benchmarks._shown import shown
from benchmarks._sslmf_grids import VALIDATION_SHARE, Picture, network_scores
from gravity_sr.errors import GravityError

HERTZ, RANGE_DB = 8000, 60
GAP_FRAMES, GAP_SHARE = 8, 0.3
RCED_RATE = 5e-3
"""Chosen on the validation labels."""
SPEECH = (
    "The ship left harbour before dawn and steamed south along the ridge. Her gravimeter swung "
    "in its gimbals, and every minute the logger wrote another reading to the tape."
)
CROWD = {
    "en-us+f3": "Please keep your tickets ready, because the next tour begins by the main stairs.",
    "en+m3": "I thought the maps were in the other room, just past the model of the lighthouse.",
    "en+f5": "We could have some coffee first and come back when the queue is a little shorter.",
}


def spoken(text: str, voice: str) -> np.ndarray:
    """Return speech at `HERTZ` with unit variance."""
    if not shutil.which("espeak-ng"):
        raise GravityError("sslmf_audio needs the program espeak-ng")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "speech.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-w", path, text], check=True)
        hertz, sound = wavfile.read(path)
    sound = resample_poly(sound.astype(float), HERTZ, hertz)
    return sound / sound.std()


def spectrograms(seconds: int) -> Picture:
    """Return the three fidelities, in dB scaled to 0..1; rows are frequencies."""
    random = np.random.default_rng(0)
    speech = spoken(SPEECH, "en")[: seconds * HERTZ]
    time = np.arange(len(speech)) / HERTZ
    hall = sum(np.resize(spoken(text, voice), len(time)) for voice, text in CROWD.items())
    hall = hall + lfilter([0.5], [1, -0.9], random.normal(size=len(time)))
    pitch = np.array([1320, 1175, 1480, 1660])[(time * 8).astype(int) % 4]
    phase = 2 * np.pi * pitch.cumsum() / HERTZ
    ringtone = (np.sin(phase) + 0.5 * np.sin(2 * phase)) * (time % 1.5 < 1)

    transform = ShortTimeFFT.from_window("hann", HERTZ, 256, 128)
    sounds = [speech + 0.5 * hall / hall.std(), speech + ringtone, speech]
    magnitude = np.abs(transform.stft(np.array(sounds)))
    decibels = 20 * np.log10(magnitude / magnitude[2].max() + 1e-9)
    low, medium, truth = (1 + decibels / RANGE_DB).clip(0, 1)

    block = np.arange(truth.shape[1]) // GAP_FRAMES
    draw = np.broadcast_to(random.permutation(block[-1] + 1)[block] / (block[-1] + 1), truth.shape)
    validation = draw >= 1 - VALIDATION_SHARE * (1 - GAP_SHARE)
    return Picture(low, medium, truth, draw >= GAP_SHARE, validation)


def plain_scores(picture: Picture) -> dict[str, dict]:
    """Score the inputs, the quieter of the two, and linear interpolation across the gaps."""
    frames, known = np.arange(picture.truth.shape[1]), picture.known[0]
    estimates = {
        "low": picture.low,
        "medium": picture.medium,
        "quieter_input": np.minimum(picture.low, picture.medium),
        "interpolation": np.array(
            [np.interp(frames, frames[known], r[known]) for r in picture.high]
        ),
    }
    return {name: picture.score(estimate) for name, estimate in estimates.items()}


def run(full: bool) -> dict:
    """Print each method's mean PSNR and SSIM, and their standard deviations over the seeds."""
    seconds, steps, seeds = (9, 300, 10) if full else (4, 100, 2)
    picture = spectrograms(seconds)
    plain = plain_scores(picture)
    runs = [plain | network_scores(picture, steps, 1e-2, seed) for seed in range(seeds)]
    for seed, found in enumerate(runs):
        budget = found["sslmf"]["cpu_seconds"]
        estimate = rced_estimate(picture, budget, RCED_RATE, seed)
        found["rced"] = picture.score(estimate) | {"cpu_seconds": budget}
    scores = pd.concat(pd.DataFrame(scores).T for scores in runs).groupby(level=0, sort=False)
    table = scores.mean().join(scores.std().add_suffix("_spread")).round(4)
    return shown({"scores": table})
