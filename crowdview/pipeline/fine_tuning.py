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
from crowdview.detectors.heights import Heights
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
            f"Fine-tuning needs at least {FEWEST_FRAMES} checked frames, and has {len(frames)}. "
            "Label everyone on about 20 frames, spread over the footage, and mark each as checked."
        )
    people = truth.people()
    peopled = np.intersect1d(frames, people.frame[~people.ignore])
    if len(peopled) < 2:
        raise CrowdviewError(
            "Fine-tuning needs people on at least two of the checked frames. "
            "Label and check some frames that show people."
        )
    first_held = peopled[-max(1, round(_HELD_OUT_SHARE * len(peopled)))]
    ordered = sorted(map(int, frames))
    held = [frame for frame in ordered if frame >= first_held]
    return ordered[: -len(held)], held[:: len(held) // MOST_FRAMES + 1]


def check_ready(truth: Labels, frames: Sequence[int]) -> None:
    """Raise `CrowdviewError` if the extra is missing or the frames are too few. It is quick."""
    require_extra()
    split_frames(truth, frames)


def fine_tune_on(
    footage_path: Path,
    truth: Labels,
    frames: Sequence[int],
    output: Path,
    report: Report,
    start: Source = NetworkDetector.name,
    steps: int | None = None,
    heights: Heights | None = None,
) -> FineTuned:
    """Write a fine-tuned network to `output`, which must not exist.

    `frames` are fully labelled. `heights` are the sizes that detection will search for.
    """
    check_ready(truth, frames)
    training, held_out = split_frames(truth, frames)
    report("Loading PyTorch", 0, 0)
    from crowdview.train.network.recipes import FINE_TUNING_STEPS, fine_tune

    detector, heights = NetworkDetector(start), heights or Heights()
    with open_footage(footage_path) as footage, atomic_output(output) as scratch:
        photos = labelled_frames(footage, truth, training, detector, report, heights)
        scratch.write_bytes(fine_tune(detector.path, photos, report, steps or FINE_TUNING_STEPS))
        before, after = (
            _ap(footage, truth, held_out, Settings(model=model, heights=heights), report, stage)
            for model, stage in (
                (start, "Scoring the old model"),
                (scratch, "Scoring the new model"),
            )
        )
    return FineTuned(output, len(photos), len(held_out), before, after)


def _ap(
    footage: Footage,
    truth: Labels,
    frames: list[int],
    settings: Settings,
    report: Report,
    stage: str,
) -> float:
    tables: list[BoxTable] = []
    with DetectionRunner(footage, FramePipeline(settings), reuse=False) as runner:
        for result in runner.untracked_results(frames):
            report(stage, len(tables), len(frames))
            tables.append(result.table())
    found = Labels(BoxTable.concatenate(tables))
    return evaluate(replace(truth, covered=np.array(frames)), found).ap or 0.0
