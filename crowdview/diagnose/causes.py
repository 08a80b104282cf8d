"""Why was this person missed? Why is this box here?"""

from dataclasses import dataclass, field, replace

import numpy as np

from crowdview.core.arrays import Boxes
from crowdview.core.boxes import iou
from crowdview.core.parts import PartType
from crowdview.detectors.base import ScoreMaps
from crowdview.detectors.heights import Heights
from crowdview.diagnose.reading import accepted_at, block_evidence, name
from crowdview.evaluate import NO_MATCH, Matches
from crowdview.evaluate.errors import ErrorAnalysis, ErrorKind
from crowdview.methods.size_prior import TOLERANCE
from crowdview.methods.trace import NOBODY, Trace

NOT_DETECTED, UNDER_THRESHOLD = "Not detected", "Under the threshold"
FILLED_IN, BADLY_PLACED = "Filled in by the tracker", "Badly placed"
OUTSIDE_SIZES = "Outside the sizes searched"
_NEAR_MISS = 0.6
"""Of the protocol's IoU: a false alarm this close to a person was meant for them."""


@dataclass(frozen=True)
class Cause:
    label: str
    sentence: str
    hypothesis: int = NOBODY
    """The one to look at."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """One scored frame. Without a trace, only causes that the boxes show can be named."""

    matches: Matches
    cutoff: float
    trace: Trace | None = None
    heights: Heights = field(default_factory=Heights)
    maps: ScoreMaps | None = None
    """They add the score of a person who is under the threshold."""

    @property
    def iou(self) -> float:
        return self.matches.protocol.ious[0]

    def about(self, detection: int, label: str, sentence: str) -> Cause:
        box = self.matches.detections.box[detection]
        return Cause(label, sentence, accepted_at(self.trace, box) if self.trace else NOBODY)


def why_missed(evidence: Evidence, person: int) -> Cause:
    """`person` is a row of the truth. The cause is the last hurdle that anything reached."""
    if cause := _among_detections(evidence, person):
        return cause
    if evidence.trace is None:
        return Cause(NOT_DETECTED, "No detection lies on this person, at any score.")
    box = evidence.matches.truth.box[person]
    return _among_hypotheses(evidence, evidence.trace, box) or _in_the_scan(
        evidence, evidence.trace, box
    )


def why_false(evidence: Evidence, detection: int, filled: bool) -> Cause:
    """`detection` is the row of a false alarm."""
    matches = evidence.matches
    errors = ErrorAnalysis(matches).at()
    own = (errors.kind != ErrorKind.MISSED) & (errors.id == matches.detections.id[detection])
    kind = ErrorKind(errors.kind[own][0])
    overlap = iou(matches.detections.box[detection], matches.truth.box[matches.counted])
    closest = overlap.max(initial=0)
    label, sentence = {
        ErrorKind.DUPLICATE: (
            "Duplicate",
            f"It lies on a person (IoU {closest:.2f}) whom a better detection has already found.",
        ),
        ErrorKind.BADLY_PLACED: (
            BADLY_PLACED,
            f"Its best IoU with a person is {closest:.2f}, and {evidence.iou:g} is needed.",
        ),
        ErrorKind.BACKGROUND: ("Nobody labelled there", "No labelled person is near it."),
    }[kind]
    return evidence.about(detection, FILLED_IN if filled else label, sentence)


def support(trace: Trace, hypothesis: int) -> str:
    """The blocks that speak most for it and against it."""
    if trace.inputs.detector.layout is None:
        return ""
    scores, used = block_evidence(trace, hypothesis)
    names = trace.inputs.layout.block_names
    ranked = [f"{names[i]} {scores[i]:+.2f}" for i in np.argsort(-scores) if used[i]]
    return f"Strongest blocks: {', '.join(ranked[:2])}. Weakest: {ranked[-1]}."


def _among_detections(evidence: Evidence, person: int) -> Cause | None:
    matches, cutoff = evidence.matches, evidence.cutoff
    found = matches.detections
    overlaps = iou(matches.truth.box[person], found.box)
    for row in np.flatnonzero(matches.truth_row == person).tolist():
        sentence = f"It was found with a score of {found.score[row]:.2f}, under {cutoff:.2f}."
        return evidence.about(row, "Under the cut-off", sentence)
    taken = overlaps * (matches.truth_row != NO_MATCH)
    if (taken >= evidence.iou).any():
        row = int(taken.argmax())
        theirs = iou(found.box[row], matches.truth.box[matches.truth_row[row]])
        sentence = (
            f"A detection covers this person (IoU {overlaps[row]:.2f}), but counts for a "
            f"neighbour (IoU {theirs:.2f}). One box serves for two people."
        )
        return evidence.about(row, "Match taken", sentence)
    stray = overlaps * matches.false_alarms(cutoff)
    if (stray >= _NEAR_MISS * evidence.iou).any():
        sentence = f"The nearest detection {_off(stray.max(), evidence.iou)}"
        return evidence.about(int(stray.argmax()), BADLY_PLACED, sentence)
    return None


def _among_hypotheses(evidence: Evidence, trace: Trace, box: Boxes) -> Cause | None:
    rows = np.flatnonzero(iou(box, trace.inputs.hypotheses.box) >= evidence.iou)
    if not len(rows):
        return None
    # Outcomes are listed in the order of the stages, and rows from the best score down.
    row = rows[np.lexsort((-rows, trace.outcome_index[rows], trace.accepted[rows]))[-1]]
    hypothesis = int(trace.hypotheses.id[row])
    if trace.accepted[row]:
        overlap = float(iou(box, trace.hypotheses.box[row]))
        sentence = f"{name(trace, hypothesis)} was accepted, then moved. Its box "
        return Cause(BADLY_PLACED, sentence + _off(overlap, evidence.iou), hypothesis)
    sentence = f"Of {len(rows):,} on this person, {name(trace, hypothesis)} got furthest."
    if len(rows) == 1:
        sentence = f"{name(trace, hypothesis)} is the only hypothesis on this person."
    return Cause(trace.verdict(hypothesis).outcome.label, sentence, hypothesis)


def _in_the_scan(evidence: Evidence, trace: Trace, box: Boxes) -> Cause:
    x, y, width, height = box
    smallest, largest = trace.inputs.detector.height_range(
        evidence.heights, trace.inputs.frame_size
    )
    if not smallest <= height <= largest:
        up_to = f" to {largest:.0f}" if largest < np.inf else ""
        return Cause(
            OUTSIDE_SIZES,
            f"This person is {height:.0f} px tall. The search is from {smallest:.0f}{up_to} px.",
        )
    if trace.prior and trace.prior.misfit(box[None])[0] > TOLERANCE:
        expected = max(float(trace.prior.height_at(x + width / 2, y + height)), 0)
        return Cause(
            "Ruled out by the size prior",
            f"This person is {height:.0f} px tall, and the size prior expects {expected:.0f} px "
            "there.",
        )
    cause = Cause(UNDER_THRESHOLD, "Nothing scores above its threshold on this person.")
    if evidence.maps is None:
        return cause
    floors = trace.constants.floors()[: len(PartType)]
    best = evidence.maps.best_on(box, evidence.iou)
    part_type = int(np.argmax(best - floors))
    if not np.isfinite(score := best[part_type]):
        return Cause(cause.label, f"No window has an IoU of {evidence.iou:g} with this box.")
    start = f"The best window on this person scores {score:.2f} as {PartType(part_type).label}"
    if score <= floors[part_type]:
        end = f"{floors[part_type] - score:.2f} under its threshold of {floors[part_type]:g}."
    else:
        end = "but the scan skipped it, or kept a better window above or below it instead."
    return replace(cause, sentence=f"{start}, {end}")


def _off(overlap: float, needed: float) -> str:
    return f"has an IoU of {overlap:.2f} with this person, and {needed:g} is needed."
