"""What each method makes of another detector's raw boxes: AP on the six crowds.

python -m tests.benchmarks.candidates FOLDER      with a MOT file NAME.txt for each sequence
"""

import sys
from pathlib import Path

from crowdview.evaluate import evaluate
from crowdview.formats import read_labels
from crowdview.pipeline.settings import Settings
from tests.benchmarks.accuracy import detect, row
from tests.benchmarks.peer import SEQUENCES, footage_path, truth_path

ALONE = {"longest_gap": 0}
TRIALS = {
    "nms, each frame alone": ("nms", ALONE),
    "crowd, each frame alone": ("crowd", ALONE),
    "nms": ("nms", {}),
    "soft-nms": ("soft-nms", {}),
    "crowd": ("crowd", {}),
}


def measure(folder, label, method, changed):
    scores = []
    for name in SEQUENCES:
        settings = Settings(method, candidates=folder / f"{name}.txt", changed=changed)
        truth = read_labels(truth_path(name)).labels
        scores.append(evaluate(truth, detect(footage_path(name), settings)).ap)
    row(label, scores)


if __name__ == "__main__":
    print(*SEQUENCES, "mean")
    for label, trial in TRIALS.items():
        measure(Path(sys.argv[1]), label, *trial)
