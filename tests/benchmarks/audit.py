"""How many planted errors the audit ranks high.

python -m tests.benchmarks.audit [FOLDER] [--seed N] [--rounds N]

FOLDER holds detections as <sequence>.txt. Without it, each sequence is detected first.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdview.audit.background import BackgroundCheck
from crowdview.audit.fixes import Rescale, Retime
from crowdview.audit.ranking import audit
from crowdview.cli.audit import detect_all
from crowdview.footage import open_footage
from crowdview.formats import read_labels
from crowdview.pipeline.settings import Settings
from tests.benchmarks.peer import SEQUENCES, footage_path, truth_path
from tests.benchmarks.planting import KINDS, plant


def planted_results(truth, found, background, seeds):
    """Each planted error's kind, and whether it is among the first 3n findings."""
    size = background.footage.width, background.footage.height
    for seed in seeds:
        rng = np.random.default_rng(seed)
        spoiled, planted = plant(truth, rng.permutation(KINDS).tolist(), size, rng)
        first = audit(spoiled, [found], background)[: 3 * len(planted)]
        yield from ((error.kind, any(map(error.is_found_by, first))) for error in planted)


def whole_file_results(truth, found, background):
    """Whether the first finding puts right a file that is off by some frames, or by a scale."""
    boxes = truth.boxes
    for by in (-10, -3, 3, 10):
        moved = replace(boxes, frame=boxes.frame + by).take(boxes.frame + by >= 1)
        fix = audit(replace(truth, boxes=moved), [found], background)[0].fix
        yield "frame offset", isinstance(fix, Retime) and abs(fix.offset + by) <= 1
    for by in (0.5, 0.8, 1.25, 2):
        fix = audit(replace(truth, boxes=replace(boxes, box=boxes.box * by)), [found], background)[
            0
        ].fix
        is_scale = isinstance(fix, Rescale)
        yield "scale", is_scale and np.allclose([fix.across, fix.down], 1 / by, rtol=0.03)


def share(hits):
    return f"{sum(hits)} of {len(hits)}, {np.mean(hits):.0%}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=16)
    given = parser.parse_args()
    seeds, by_kind = range(given.seed, given.seed + given.rounds), defaultdict(list)
    whole_file = defaultdict(list)
    for name in SEQUENCES:
        with open_footage(footage_path(name)) as footage:
            truth = read_labels(truth_path(name), footage=footage, role="truth").labels
            if given.folder:
                found = read_labels(given.folder / f"{name}.txt", role="detections").labels
            else:
                found = detect_all(footage, Settings())
            background = BackgroundCheck(footage)
            results = list(planted_results(truth, found, background, seeds))
            for kind, hit in whole_file_results(truth, found, background):
                whole_file[kind].append(hit)
            for kind, hit in results:
                by_kind[kind].append(hit)
            print(f"{name}: {share([hit for _, hit in results])} (target 85%)", flush=True)
    for kind in KINDS:
        print(f"{kind}: {share(by_kind[kind])} (target 60%)")
    print(f"all: {share([hit for hits in by_kind.values() for hit in hits])}")
    for kind, hits in whole_file.items():
        print(f"whole file, {kind}: {share(hits)} (target 60%)")


if __name__ == "__main__":
    main()
