"""Teach the part network one camera, and measure what that gains on frames that it did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.core.labels import Labels
from crowdview.core.progress import Report
from crowdview.core.table import BoxTable
from crowdview.detectors.base import Source
from crowdview.detectors.network import NetworkDetector
from crowdview.evaluate import evaluate
from crowdview.footage import Footage, open_footage
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings
from crowdview.train.network import require_extra
from crowdview.train.network.frames import MOST_FRAMES, labelled_frames

FEWEST_FRAMES = 8
_HELD_OUT_SHARE = 0.25


@dataclass(frozen=True)
class FineTuned:
    model: Path
    trained_on: int
    held_out: int
    """Numbers of frames."""
    ap_before: float
    ap_after: float
    """On the held-out frames, each taken alone."""


def split_frames(truth: Labels, frames: Sequence[int]) -> tuple[list[int], list[int]]:
    """Frames to train on, and the last quarter to score on, since neighbours are much alike."""
    if len(frames) < FEWEST_FRAMES:
        raise CrowdviewError(
            f"Fine-tuning needs at least {FEWEST_FRAMES} checked frames, and there are "
            f"{len(frames)}. About 20, spread over the footage, work well."
        )
    people = truth.people()
    peopled = np.intersect1d(frames, people.frame[~people.ignore])
    if len(peopled) < 2:
        raise CrowdviewError("Fine-tuning needs people on at least two of the checked frames.")
    first_held = peopled[-max(1, round(_HELD_OUT_SHARE * len(peopled)))]
    ordered = sorted(map(int, frames))
    held = [frame for frame in ordered if frame >= first_held]
    return ordered[: -len(held)], held[:: len(held) // MOST_FRAMES + 1]


def fine_tune_on(
    footage_path: Path,
    truth: Labels,
    frames: Sequence[int],
    output: Path,
    report: Report,
    start: Source = NetworkDetector.name,
    steps: int | None = None,
) -> FineTuned:
    """Write a new network to `output`, in place of any file there. `frames` are fully labelled."""
    training, held_out = split_frames(truth, frames)
    require_extra()
    from crowdview.train.network.recipes import FINE_TUNING_STEPS, fine_tune

    detector = NetworkDetector(start)
    with open_footage(footage_path) as footage, atomic_output(output, replace=True) as scratch:
        photos = labelled_frames(footage, truth, training, detector, report)
        scratch.write_bytes(fine_tune(detector.path, photos, report, steps or FINE_TUNING_STEPS))
        report("Scoring the held-out frames", 0, 1)
        before, after = (
            _ap(footage, truth, held_out, d) for d in (detector, NetworkDetector(scratch))
        )
    return FineTuned(output, len(photos), len(held_out), before, after)


def _ap(footage: Footage, truth: Labels, frames: list[int], detector: NetworkDetector) -> float:
    pipeline = FramePipeline(Settings(model=detector.name), detector)
    with DetectionRunner(footage, pipeline, reuse=False) as runner:
        found = BoxTable.concatenate(
            [result.table() for result in runner.untracked_results(frames)]
        )
    return evaluate(replace(truth, covered=np.array(frames)), Labels(found)).ap or 0.0
