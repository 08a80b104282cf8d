"""The state between two rounds, kept on disk so that training can resume."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from crowdview.core.files import atomic_output
from crowdview.detectors.dpm.model import Component
from crowdview.train.dpm.examples import Examples
from crowdview.train.dpm.svm import Solution

_LEARNED = ("root", "parts", "anchors", "deformation", "bias")


@dataclass(frozen=True)
class Progress:
    rounds_done: int
    solution: Solution
    negatives: Examples | None


def save_progress(progress: Progress, path: Path, job: str) -> None:
    arrays: dict[str, Any] = {name: getattr(progress.solution.component, name) for name in _LEARNED}
    arrays |= progress.negatives.columns() if progress.negatives else {}
    with atomic_output(path, replace=True) as scratch, scratch.open("wb") as file:
        bias = progress.solution.type_bias
        np.savez(file, job=job, rounds_done=progress.rounds_done, type_bias=bias, **arrays)


def load_progress(path: Path, job: str, like: Component) -> Progress | None:
    """None if there is no checkpoint of this very job."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            if stored["job"] != job:
                return None
            learned = {name: stored[name][()] for name in _LEARNED}
            solution = Solution(replace(like, **learned), stored["type_bias"])
            negatives = None
            if "features" in stored:
                negatives = Examples(stored["features"], stored["moves"], stored["counts"])
            return Progress(int(stored["rounds_done"]), solution, negatives)
    except Exception:  # numpy raises all sorts on a damaged file.
        return None
