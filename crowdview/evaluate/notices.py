"""Warnings about mismatched files and surprising figures."""

import numpy as np

from crowdview.core.errors import advised
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate.evaluation import Evaluation, match_labels
from crowdview.evaluate.matching import Matches
from crowdview.evaluate.protocols import MatchOutcome
from crowdview.formats.values import counted

SUSPICIOUS_AP = 0.05
FEWEST_OUTLYING_BOXES = 20


def mismatch(
    truth: Labels, detections: Labels, frames: range = ALL_FRAMES, iou: float = 0.5
) -> str | None:
    """Why the truth and the detections seem not to belong together, or None if they do."""
    # `voc` leaves nobody out, and accepts an IoU on the threshold.
    matches = match_labels(truth, detections, protocol="voc", iou=min(iou, 0.5), frames=frames)
    people, found = matches.truth.take(matches.counted), matches.detections
    if not len(matches.frames):
        wanted = "" if frames == ALL_FRAMES else " of those chosen"
        spans = _spans(truth.boxes, detections.boxes)
        return f"No frame{wanted} is both labelled and analysed. {spans}"
    if sizes := _unlike_sizes(truth, detections):
        return f"The truth is for {sizes[0]} frames, and the detections are for {sizes[1]}."
    if not len(people) or not len(found):
        return None
    if not np.isin(found.frame, people.frame).any():
        return advised(
            f"The truth and the detections share no frame. {_spans(people, found)}",
            command_line="Check that they are of the same footage, or set --frame-offset.",
            window="Check that they are of the same footage, "
            "or import them again with another frame offset.",
        )
    if (Evaluation.of(matches).ap or 0) < SUSPICIOUS_AP and (doubt := _misplaced(matches)):
        return doubt
    if _mostly_beyond(found, people) and truth.covered is None:
        return advised(
            f"{_spans(people, found)} Frames without truth count as having nobody on them.",
            command_line="If they were not labelled, leave them out with --frames.",
        )
    if _mostly_beyond(people, found) and detections.covered is None:
        return advised(
            f"{_spans(people, found)} Frames without detections count as analysed.",
            command_line="If they were not, leave them out with --frames.",
        )
    return None


def caveats(matches: Matches) -> list[str]:
    """Warnings about boxes that the protocol leaves out, and about scores that are all equal."""
    notes = []
    protocol, detections = matches.protocol, matches.detections
    left_out = int((~matches.counted & ~matches.truth.ignore).sum())
    if left_out:
        people = left_out + int(matches.counted.sum())
        notes.append(
            f"The {protocol.name} protocol leaves out {left_out:,} of the {people:,} labelled "
            "people. The paper protocol counts them all."
        )
    if protocol.cap is not None:
        excess = np.unique(detections.frame, return_counts=True)[1] - protocol.cap
        if over := int(excess.clip(0).sum()):
            notes.append(
                f"The {protocol.name} protocol has a cap of {protocol.cap} detections a frame, "
                f"which leaves out {over:,}. The paper protocol has no cap."
            )
    if protocol.clips:
        with_boxes = np.union1d(matches.truth.frame, detections.frame)
        if unknown := int(np.isnan(protocol.sizes(with_boxes)[:, 0]).sum()):
            notes.append(
                advised(
                    f"The {protocol.name} protocol cuts boxes at the picture's edge, but no size "
                    f"is known for {counted(unknown, 'frame')}, where they are left whole.",
                    command_line="Give the images with --footage.",
                )
            )
    if matches.false_alarms().any() and len(detections) > 1 and np.ptp(detections.score) == 0:
        notes.append(
            "All detections have the same score, so AP depends on their order. "
            "Go by precision and recall."
        )
    return notes


def _spans(truth: BoxTable, detections: BoxTable) -> str:
    def span(table: BoxTable) -> str:
        if not len(table):
            return "no frames"
        first, last = table.frame[[0, -1]]
        return f"frame {first}" if first == last else f"frames {first} to {last}"

    return f"The truth has boxes on {span(truth)}, and the detections on {span(detections)}."


def _unlike_sizes(truth: Labels, detections: Labels) -> tuple[str, str] | None:
    named = truth.frames.keys() | detections.frames.keys()
    for frame in sorted(named) or [1]:
        ours, theirs = truth.size_of(frame), detections.size_of(frame)
        if ours and theirs and ours != theirs:
            return f"{ours[0]}x{ours[1]}", f"{theirs[0]}x{theirs[1]}"
    return None


def _mostly_beyond(table: BoxTable, other: BoxTable) -> bool:
    """Whether a quarter or more of the boxes come before or after all of the others."""
    beyond = int(((table.frame < other.frame[0]) | (table.frame > other.frame[-1])).sum())
    return beyond >= max(FEWEST_OUTLYING_BOXES, len(table) / 4)


def _misplaced(matches: Matches) -> str | None:
    """None if the score is low only because there are few detections."""
    ranked = matches.outcome[matches.by_score]
    best = ranked[ranked != MatchOutcome.IGNORED][: int(matches.counted.sum())]
    if not len(best) or (best == MatchOutcome.HIT).mean() >= 0.25:
        return None
    ours = np.median(matches.truth.box[matches.counted, 3])
    theirs = np.median(matches.detections.box[:, 3])
    if max(ours, theirs) > 1.3 * min(ours, theirs):
        return (
            f"Hardly any detection meets a person. People are about {ours:.4g} px tall and "
            f"detections {theirs:.4g}, so they may be for another image size."
        )
    check = "Check that they are of the same footage and image size, and that their frames line up"
    return advised(
        "Hardly any detection meets a person.",
        command_line=f"{check} (--frame-offset).",
        window=f"{check}.",
    )
