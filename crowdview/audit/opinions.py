"""Several detectors' findings as one list. Agreement against the truth ranks a finding higher."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdview.audit.evidence import SAME_PERSON, Evidence
from crowdview.audit.finding import Finding, Kind
from crowdview.audit.fixes import Add, Move
from crowdview.audit.places import Places
from crowdview.audit.rows import touching
from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.progress import check_cancelled
from crowdview.core.table import BoxTable

_NO_MERIT = 1e-9
_CLEAR = 0.25
"""The backing that is worth telling of."""


def pooled(opinions: Sequence[tuple[Evidence, list[Finding]]]) -> list[Finding]:
    """Each error once, as the run that makes the best case for it has it."""
    merits = [_merit(evidence) for evidence, _ in opinions]
    says = [(merit / max(merits)) ** 2 for merit in merits]
    weighed = []
    for run, (own, findings) in enumerate(opinions):
        others = [
            (each, say) for (each, _), say in zip(opinions, says, strict=True) if each is not own
        ]
        weighed += [(_weighed(finding, says[run], others), run) for finding in findings]
    weighed.sort(key=lambda pair: -pair[0].weight)
    places, kept = Places([finding for finding, _ in weighed]), {}
    for index, (finding, run) in enumerate(weighed):
        rivals = {weighed[other][1] for other in places.matches(finding) if other in kept}
        # One run may see one person twice, but its other findings are about different boxes.
        if not (rivals if finding.kind is Kind.UNLABELLED else rivals - {run}):
            kept[index] = finding
    return list(kept.values())


def _merit(evidence: Evidence) -> float:
    """How well a run matches the truth overall, much as F1. A poor one gets less of a say."""
    if not len(evidence.frames):
        return _NO_MERIT
    claimed = evidence.support.sum() + evidence.found.score[evidence.free].sum()
    return float((2 * evidence.support.sum() + 1) / (len(evidence.truth) + claimed + 1))


def _weighed(finding: Finding, say: float, others: list[tuple[Evidence, float]]) -> Finding:
    """Full backing doubles the weight, and a flat contradiction quarters it."""
    check_cancelled()
    backings = [its_say * _backing(finding, other) for other, its_say in others]
    backing = max([0.0, *backings]) + min([0.0, *backings])
    reason = finding.reason
    if abs(backing) > _CLEAR:
        reason += f" Another detector {'agrees' if backing > 0 else 'sides with the truth'}."
    return replace(
        finding, weight=finding.weight * say * (2 if backing > 0 else 4) ** backing, reason=reason
    )


def _backing(finding: Finding, other: Evidence) -> float:
    """From 1, where the other run is sure of the fix, to -1, where it is sure of the truth."""
    analysed = np.isin(finding.frames, other.frames)
    if not analysed.any():
        return 0.0
    frames = finding.frames[analysed]
    span = slice(*np.searchsorted(other.found.frame, [frames[0], frames[-1] + 1]))
    found = other.found.take(span)
    match finding.fix:
        case Add(boxes=boxes):
            seen, _ = _best(frames, boxes[analysed], found.take(other.free[span]))
            if finding.kind is not Kind.UNLABELLED:
                return float(seen.mean())
            in_sight = other.visibility(BoxTable.build(frames, boxes[analysed]))
            return float((seen - _keenness(other) * in_sight * (1 - seen)).mean())
        case Move(boxes=boxes):
            for_fix, fix_fits = _best(frames, boxes[analysed], found)
            for_truth, truth_fits = _best(frames, finding.boxes[analysed], found)
            return float(np.where(fix_fits > truth_fits, for_fix, -for_truth).mean())
    if finding.kind is Kind.ON_NOBODY:
        seen, _ = _best(frames, finding.boxes[analysed], found)
        return float((_keenness(other) * (1 - seen) - seen).mean())
    return 0.0


def _keenness(evidence: Evidence) -> float:
    """Silence says little from a detector that misses most people anyway."""
    return float(evidence.support.sum() / max(len(evidence.support), 1))


def _best(frames: Ints, boxes: Boxes, found: BoxTable) -> tuple[Floats, Floats]:
    """For each box, the score of the detection that suits it best, and their overlap."""
    row, other, overlap = touching(BoxTable.build(frames, boxes), found)
    order = np.argsort(overlap * found.score[other])
    order = order[overlap[order] > SAME_PERSON]
    score, fit = np.zeros((2, len(frames)))
    score[row[order]], fit[row[order]] = found.score[other[order]], overlap[order]
    return score, fit
