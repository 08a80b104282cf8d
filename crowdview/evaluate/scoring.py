"""Scoring whole label files."""

from collections.abc import Iterable

from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.evaluate.evaluation import Evaluation
from crowdview.evaluate.frames import scored_frames
from crowdview.evaluate.matching import Matches, match
from crowdview.evaluate.protocols import choose_protocol, with_tie_order
from crowdview.evaluate.rules import Protocol


def match_labels(
    truth: Labels,
    detections: Labels,
    *,
    protocol: str | Protocol = "paper",
    iou: float | None = None,
    frames: Iterable[int] = ALL_FRAMES,
) -> Matches:
    """Match the people on those of `frames` that are both labelled and analysed."""
    return match(
        truth.people(),
        detections.people(),
        scored_frames(truth, detections, frames),
        with_tie_order(truth, choose_protocol(protocol, iou)),
        truth.classes,
    )


def evaluate(
    truth: Labels,
    detections: Labels,
    *,
    protocol: str | Protocol = "paper",
    iou: float | None = None,
    frames: Iterable[int] = ALL_FRAMES,
) -> Evaluation:
    """Score the people on those of `frames` that are both labelled and analysed."""
    return Evaluation.of(match_labels(truth, detections, protocol=protocol, iou=iou, frames=frames))
