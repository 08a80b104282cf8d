"""What fine-tuning on 20 frames gains on the others. It needs the `train` extra.

python -m tests.benchmarks.fine_tuning [SEQUENCE]...
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdview.detectors.heights import Heights
from crowdview.detectors.network import NetworkDetector
from crowdview.evaluate import evaluate
from crowdview.footage import open_footage
from crowdview.formats import read_labels
from crowdview.pipeline.settings import Settings
from crowdview.train.network.frames import labelled_frames
from crowdview.train.network.recipes import fine_tune
from tests.benchmarks.accuracy import detect
from tests.benchmarks.peer import footage_path, truth_path

FRAMES = 20


def measure(name, output):
    truth, detector = read_labels(truth_path(name)).labels, NetworkDetector("network")
    start = time.perf_counter()
    with open_footage(footage_path(name)) as footage:
        frames = np.arange(1, footage.frame_count + 1)
        learned = np.linspace(1, len(frames), FRAMES).round().astype(int).tolist()
        photos = labelled_frames(footage, truth, learned, detector, lambda *_: None, Heights())
    output.write_bytes(fine_tune(detector.path, photos, lambda *_: None))
    minutes = (time.perf_counter() - start) / 60
    rest = replace(truth, covered=np.setdiff1d(frames, learned))
    before, after = (
        evaluate(rest, detect(footage_path(name), settings)).ap
        for settings in (Settings(), Settings(model=output))
    )
    print(
        f"{name}: AP {before:.3f} to {after:.3f} in {minutes:.1f} minutes, which removes "
        f"{(after - before) / (1 - before):.0%} of the error (target a third)",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for sequence in sys.argv[1:] or ("llvip-night", "dim-indoor"):
            measure(sequence, Path(folder, f"{sequence}.onnx"))
