"""How often `crowdview find --tracks` knows a person again, some seconds later.

    python -m tests.benchmarks.find [SEQUENCE...] [--model FILE.onnx]

From each true track of 95 frames or more it cuts frames 11 to 30, and the like at its end. Each
early piece is a query, and is a hit if its own late piece comes first among the late pieces.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdview.analytics.geometry import ScoredBoxes
from crowdview.footage import open_footage
from crowdview.formats import read_labels
from crowdview.pipeline.describing import Describer
from crowdview.pipeline.finding import Search, labelled_boxes
from crowdview.tracking.appearance import AppearanceModel
from tests.benchmarks.peer import footage_path, truth_path

SHORTEST, LATE = 95, 1_000_000
"""`LATE` is added to the number of a late piece."""


def pieces(truth):
    for track in np.unique(truth.track):
        path = truth.take(truth.track == track)
        if len(path) >= SHORTEST:
            yield path.take(slice(10, 30))
            yield replace(path, track=path.track + LATE).take(slice(-30, -10))


def ranks(name, model=None):
    """By track: the place of its own late piece, from 1."""
    with open_footage(footage_path(name)) as footage:
        truth = labelled_boxes(read_labels(truth_path(name), footage=footage, role="truth").labels)
        cut = ScoredBoxes.concatenate(list(pieces(truth)))
        search, result = Search.of_boxes(footage, cut, Describer(model=model)), {}
        for track in np.unique(cut.track[cut.track < LATE]).tolist():
            late = [match["track"] for match in search.like(track) if match["track"] >= LATE]
            result[track] = late.index(track + LATE) + 1
        return result


def main(sequences, model):
    print("Target: 85% first, on pets-s1l1.")
    for name in sequences:
        found = ranks(name, AppearanceModel(model))
        places = np.array(list(found.values()))
        missed = ", ".join(f"{track}: {place}" for track, place in found.items() if place > 1)
        print(
            f"{name:16} first {(places == 1).sum()} of {len(places)} ({(places == 1).mean():.1%}), "
            f"in the first five {(places <= 5).mean():.1%}. Places of the rest: {missed or 'none'}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", nargs="*", default=["pets-s1l1"])
    parser.add_argument("--model", type=Path)
    main(**vars(parser.parse_args()))
