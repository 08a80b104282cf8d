"""The edits that a scripted annotator needs with following, and with keyframes alone.

python -m tests.benchmarks.following [FOLDER] [--only SEQUENCE ...]

FOLDER holds detections as <sequence>.txt. Without it, each sequence is detected first.
"""

import argparse
from functools import partial
from pathlib import Path

from crowdview.cli.audit import detect_all
from crowdview.footage import open_footage
from crowdview.formats import read_labels
from crowdview.pipeline.following import follow
from crowdview.pipeline.runs import ImportedRun
from crowdview.pipeline.settings import Settings
from tests.benchmarks.annotator import STARTS, Annotator
from tests.benchmarks.peer import SEQUENCES, footage_path, truth_path


def accept_following(footage, run, truth, row):
    return truth.after(follow(truth, row, footage, run).edit(truth))


def measure(name, footage, found):
    labels = read_labels(truth_path(name), footage=footage, role="truth").labels
    annotator = partial(Annotator, labels, (footage.width, footage.height))
    by_keys = {start: annotator(start).work() for start in STARTS}
    best, floor = min(by_keys.values()), annotator(STARTS[0]).fewest_edits()
    print(f"{name}: keyframes {by_keys}; one box a person would be {floor}, {floor / best:.2f}")
    for kind, run in (("with", ImportedRun(name, found)), ("without", None)):
        for start in STARTS:
            worker = annotator(start, partial(accept_following, footage, run))
            edits = worker.work()
            print(
                f"  following {kind} detections, from the {start} frame: {edits} "
                f"({worker.cuts} cuts), {edits / best:.2f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", choices=SEQUENCES, default=SEQUENCES)
    given = parser.parse_args()
    for name in given.only:
        with open_footage(footage_path(name)) as footage:
            if given.folder:
                found = read_labels(given.folder / f"{name}.txt", role="detections").labels
            else:
                found = detect_all(footage, Settings())
            measure(name, footage, found)


if __name__ == "__main__":
    main()
