"""The cause of a missed person or a false alarm, for one error or a whole run."""

from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Boxes
from crowdview.core.boxes import iou
from crowdview.core.parts import PartType
from crowdview.detectors.base import ScoreMaps
from crowdview.detectors.heights import Heights
from crowdview.detectors.layout import HIDDEN_FROM
from crowdview.diagnose.low_scores import lowering_term
from crowdview.diagnose.traces import accepted_at, block_evidence, hypothesis_name, used_blocks
from crowdview.evaluate import NO_MATCH, Matches
from crowdview.evaluate.errors import ErrorAnalysis, ErrorKind
from crowdview.footage import open_footage
from crowdview.methods.size_prior import TOLERANCE
from crowdview.methods.trace import NOBODY, Trace
from crowdview.pipeline.runs import DetectedRun, Run

NOT_DETECTED, UNDER_THRESHOLD = "Not detected", "Under the threshold"
FILLED_IN, BADLY_PLACED = "Filled in by the tracker", "Badly placed"
OUTSIDE_SIZES, UNDER_CUTOFF = "Outside the sizes searched", "Under the cut-off"
_NEAR_MISS = 0.6
"""A false alarm with this share of the required IoU counts as badly placed on that person."""


@dataclass(frozen=True)
class Cause:
    """Why an error happened: a short label for totals, and a sentence with the details."""

    label: str
    sentence: str
    hypothesis: int = NOBODY
    """The id of the hypothesis that shows the cause."""


@dataclass(frozen=True, eq=False)
class ScoredFrame:
    """One scored frame. Without a trace, only causes that the boxes show can be named."""

    matches: Matches
    cutoff: float
    trace: Trace | None = None
    heights: Heights = field(default_factory=Heights)
    maps: ScoreMaps | None = None
    """With these, a cause can give the score of a person who is under the threshold."""

    @property
    def iou(self) -> float:
        return self.matches.protocol.ious[0]

    def about(self, detection: int, label: str, sentence: str) -> Cause:
        """A cause that points to the hypothesis behind this row of the detections."""
        box = self.matches.detections.box[detection]
        found = accepted_at(self.trace, box, self.own_id(detection)) if self.trace else NOBODY
        return Cause(label, sentence, found)

    def own_id(self, detection: int) -> int:
        """The id that this row of the detections had on its frame."""
        return int(self.matches.detections.id[detection]) % 2**32


def why_missed(scored: ScoredFrame, person: int) -> Cause:
    """Explain why the person in this row of the truth was missed.

    A miss is blamed on the last stage that rejected a hypothesis for that person.
    """
    if cause := _among_detections(scored, person):
        return cause
    if scored.trace is None:
        return Cause(NOT_DETECTED, "No detection lies on this person, at any score.")
    box = scored.matches.truth.box[person]
    return _among_hypotheses(scored, scored.trace, box) or _in_the_scan(scored, scored.trace, box)


def why_false(scored: ScoredFrame, detection: int, filled: bool) -> Cause:
    """Explain the false alarm in this row of the detections."""
    matches = scored.matches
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
            f"Its best IoU with a person is {closest:.2f}, and {scored.iou:g} is needed.",
        ),
        ErrorKind.BACKGROUND: ("Nobody labelled there", "No labelled person is near it."),
    }[kind]
    return scored.about(detection, FILLED_IN if filled else label, sentence)


def describe_parts(trace: Trace, hypothesis: int) -> str:
    """Name a hypothesis's hidden parts, or else its strongest and weakest blocks, if it has any."""
    found = trace.hypotheses
    if found.has("visibility"):
        seen, roles = found.visibility[found.rows_of(hypothesis)], trace.inputs.layout.part_roles
        hidden = [f"{roles[i]} {seen[i]:.0%}" for i in np.flatnonzero(1 - seen >= HIDDEN_FROM)]
        return (
            f"Unlikely to be in view: {', '.join(hidden)}." if hidden else "All parts are in view."
        )
    if not found.has("block_scores"):
        return ""
    scores, used = block_evidence(trace, hypothesis), used_blocks(trace, hypothesis)
    names = trace.inputs.layout.block_names
    ranked = [f"{names[i]} {scores[i]:+.2f}" for i in np.argsort(-scores) if used[i]]
    return f"Strongest blocks: {', '.join(ranked[:2])}. Weakest: {ranked[-1]}."


def _among_detections(scored: ScoredFrame, person: int) -> Cause | None:
    matches, cutoff = scored.matches, scored.cutoff
    found = matches.detections
    overlaps = iou(matches.truth.box[person], found.box)
    for row in np.flatnonzero(matches.truth_row == person).tolist():
        return _under_cutoff(scored, row)
    taken = overlaps * (matches.truth_row != NO_MATCH)
    if (taken >= scored.iou).any():
        row = int(taken.argmax())
        theirs = iou(found.box[row], matches.truth.box[matches.truth_row[row]])
        sentence = (
            f"A detection covers this person (IoU {overlaps[row]:.2f}), but counts for a "
            f"neighbour (IoU {theirs:.2f}). One box serves for two people."
        )
        return scored.about(row, "Match taken", sentence)
    stray = overlaps * matches.false_alarms(cutoff)
    if (stray >= _NEAR_MISS * scored.iou).any():
        sentence = f"The nearest detection {_off(stray.max(), scored.iou)}"
        return scored.about(int(stray.argmax()), BADLY_PLACED, sentence)
    return None


def _under_cutoff(scored: ScoredFrame, detection: int) -> Cause:
    score, trace = scored.matches.detections.score[detection], scored.trace
    sentence = f"It was found with a score of {score:.2f}, under {scored.cutoff:.2f}."
    cause = scored.about(detection, UNDER_CUTOFF, sentence)
    if trace is None:
        return cause
    if scored.own_id(detection) > len(trace.inputs.hypotheses):
        more = "Nothing was accepted on this person here, and the tracker filled the box in."
        return replace(
            cause, label=f"{UNDER_CUTOFF}, only filled in", sentence=f"{sentence} {more}"
        )
    if cause.hypothesis not in trace.inputs.hypotheses.id:
        return cause
    term, more = lowering_term(trace, cause.hypothesis, scored.cutoff)
    return replace(cause, label=f"{UNDER_CUTOFF}, by {term}", sentence=f"{sentence} {more}")


def _among_hypotheses(scored: ScoredFrame, trace: Trace, box: Boxes) -> Cause | None:
    rows = np.flatnonzero(iou(box, trace.inputs.hypotheses.box) >= scored.iou)
    if not len(rows):
        return None
    # Outcomes are listed in the order of the stages, and rows from the best score down.
    row = rows[np.lexsort((-rows, trace.outcome_index[rows], trace.accepted[rows]))[-1]]
    hypothesis = int(trace.hypotheses.id[row])
    if trace.accepted[row]:
        overlap = float(iou(box, trace.hypotheses.box[row]))
        sentence = f"{hypothesis_name(trace, hypothesis)} was accepted, then moved. Its box "
        return Cause(BADLY_PLACED, sentence + _off(overlap, scored.iou), hypothesis)
    sentence = (
        f"Of {len(rows):,} on this person, {hypothesis_name(trace, hypothesis)} got furthest."
    )
    if len(rows) == 1:
        sentence = f"{hypothesis_name(trace, hypothesis)} is the only hypothesis on this person."
    return Cause(trace.verdict(hypothesis).outcome.label, sentence, hypothesis)


def _in_the_scan(scored: ScoredFrame, trace: Trace, box: Boxes) -> Cause:
    x, y, width, height = box
    smallest, largest = trace.inputs.detector.height_range(scored.heights, trace.inputs.frame_size)
    size, extent = (height, "tall") if height >= width else (width, "long")
    if not smallest <= size <= largest:
        up_to = f" to {largest:.0f}" if largest < np.inf else ""
        return Cause(
            OUTSIDE_SIZES,
            f"This person is {size:.0f} px {extent}. The search is from {smallest:.0f}{up_to} px.",
        )
    is_strict = getattr(trace.constants, "drops_wrong_sizes", True)
    if is_strict and trace.prior and trace.prior.misfit(box[None])[0] > TOLERANCE:
        expected = max(float(trace.prior.height_at(x + width / 2, y + height)), 0)
        return Cause(
            "Ruled out by the size prior",
            f"This person is {height:.0f} px tall, and the size prior expects {expected:.0f} px "
            "there.",
        )
    cause = Cause(UNDER_THRESHOLD, "Nothing scores above its threshold on this person.")
    if scored.maps is None:
        return cause
    floors = trace.constants.floors()[: len(PartType)]
    best = scored.maps.best_on(box, scored.iou)
    part_type = int(np.argmax(best - floors))
    if not np.isfinite(score := best[part_type]):
        return Cause(cause.label, f"The detector has no box with an IoU of {scored.iou:g} here.")
    start = f"The best box on this person scores {score:.2f} as {PartType(part_type).label}"
    if score <= floors[part_type]:
        end = f"{floors[part_type] - score:.2f} under its threshold of {floors[part_type]:g}."
    else:
        end = "but the scan skipped it, or kept a better one above or below it instead."
    return replace(cause, sentence=f"{start}, {end}")


def _off(overlap: float, needed: float) -> str:
    return f"has an IoU of {overlap:.2f} with this person, and {needed:g} is needed."


@dataclass(frozen=True, eq=False)
class DiagnosedError:
    frame: int
    missed: bool
    """A missed person, or else a false alarm."""
    id: int
    """In the truth, or among the detections."""
    box: Boxes
    cause: str


def diagnose_run(
    footage_path: Path, run: Run, matches: Matches, cutoff: float
) -> Generator[list[DiagnosedError], None, None]:
    """Yield the errors of each scored frame, with their causes.

    A frame is decided again only where the run's boxes do not explain a miss.
    """
    with ExitStack() as stack:
        traced = _tracer(footage_path, run, stack) if isinstance(run, DetectedRun) else None
        for frame in matches.frames.tolist():
            scored = ScoredFrame(matches.on_frame(frame), cutoff)
            misses = _misses(frame, scored)
            if traced and any(case.cause in (NOT_DETECTED, UNDER_CUTOFF) for case in misses):
                misses = _misses(frame, traced(frame, scored))
            yield misses + _false_alarms(frame, scored, run)


def _tracer(
    path: Path, run: DetectedRun, stack: ExitStack
) -> Callable[[int, ScoredFrame], ScoredFrame]:
    """A function that adds a trace to a frame, from stored hypotheses and without tracking."""
    from crowdview.methods.scene import thumbnail
    from crowdview.pipeline.frame import FramePipeline
    from crowdview.pipeline.runner import DetectionRunner

    footage, pipeline = (
        stack.enter_context(open_footage(path)),
        FramePipeline(run.settings, run.detector),
    )
    detection = stack.enter_context(DetectionRunner(footage, pipeline, workers=1))

    def traced(frame: int, scored: ScoredFrame) -> ScoredFrame:
        image, context = footage.read(frame), None
        if run.settings.method.tracks:
            context = pipeline.context(detection.scene(frame), image, thumbnail(image))
        trace = pipeline.trace(image, context, detection.store, frame)
        return replace(scored, trace=trace, heights=run.settings.heights)

    return traced


def _misses(frame: int, scored: ScoredFrame) -> list[DiagnosedError]:
    truth = scored.matches.truth
    return [
        DiagnosedError(
            frame, True, int(truth.id[row]), truth.box[row], why_missed(scored, row).label
        )
        for row in np.flatnonzero(scored.matches.missed(scored.cutoff)).tolist()
    ]


def _false_alarms(frame: int, scored: ScoredFrame, run: Run) -> list[DiagnosedError]:
    found, known = scored.matches.detections, run.hypotheses(frame)
    filled = set() if known is None else set(run.on_frame(frame).id[known.filled])
    return [
        DiagnosedError(
            frame,
            False,
            int(found.id[row]),
            found.box[row],
            why_false(scored, row, found.id[row] in filled).label,
        )
        for row in np.flatnonzero(scored.matches.false_alarms(scored.cutoff)).tolist()
    ]
