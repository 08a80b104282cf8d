"""Run every check with each detector's results, and put the findings in one order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from crowdview.audit.background import BackgroundCheck, weigh_by_background
from crowdview.audit.checks.misplaced import find_misfits, find_misplaced
from crowdview.audit.checks.missing import find_missing
from crowdview.audit.checks.motion import find_drifts, find_jumps
from crowdview.audit.checks.surplus import find_duplicates, find_empty
from crowdview.audit.checks.whole_file import find_whole_file
from crowdview.audit.evidence import SAME_PERSON, Evidence
from crowdview.audit.finding import Finding, FindingIndex, FindingKind, ranked
from crowdview.audit.fixes import Add, Delete, Move, Split
from crowdview.audit.identity import weigh_by_identity
from crowdview.audit.rows import touching
from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.labels import Labels, with_analysed_frames
from crowdview.core.progress import check_cancelled
from crowdview.core.table import BoxTable
from crowdview.footage import Footage

_LEAST_WEIGHT, _STRONG = 0.25, 1.2
_NO_MERIT = 1e-9
_CLEAR = 0.25
"""The backing that is worth telling of."""


def audit(truth: Labels, runs: Sequence[Labels], background: BackgroundCheck) -> list[Finding]:
    """Find likely errors in the truth, the likeliest first.

    Each run of detections is used only on the frames that are both labelled and analysed.
    """
    opinions = []
    for detections in runs:
        evidence = _evidence(truth, detections, background.footage)
        whole_file = find_whole_file(truth, detections, background.footage.frame_count)
        findings = [*whole_file, *_checks(evidence, background)]
        # A second opinion can at most double a weight.
        opinions.append((evidence, [f for f in _merged(findings) if 2 * f.weight >= _LEAST_WEIGHT]))
    return [each for each in _pooled(opinions) if each.weight >= _LEAST_WEIGHT]


def audited_frames(truth: Labels, runs: Sequence[Labels], frame_count: int) -> Ints:
    """The frames that are labelled, and analysed by at least one run."""
    frames = np.arange(1, frame_count + 1)
    analysed = np.zeros(frame_count, bool)
    for run in map(with_analysed_frames, runs):
        analysed |= True if run.covered is None else np.isin(frames, run.covered)
    frames = frames[analysed]
    return frames if truth.covered is None else np.intersect1d(frames, truth.covered)


def _evidence(truth: Labels, detections: Labels, footage: Footage) -> Evidence:
    frames = audited_frames(truth, [detections], footage.frame_count)
    return Evidence(truth, detections.people(), frames, (footage.width, footage.height))


def _checks(evidence: Evidence, background: BackgroundCheck) -> Iterator[Finding]:
    """Their order matters: a detection that explains a misplaced box is nobody new."""
    free = evidence.free.copy()
    yield from find_jumps(evidence)
    yield from find_drifts(evidence)
    yield from find_misplaced(evidence, free)
    yield from find_misfits(evidence)
    surplus = [
        *find_duplicates(evidence),
        *weigh_by_background(background, list(find_empty(evidence))),
    ]
    yield from surplus
    missing = list(find_missing(evidence, free, _deleted_tracks(evidence, surplus)))
    missing = weigh_by_background(background, missing)
    yield from weigh_by_identity(background.identity, evidence, missing)


def _deleted_tracks(evidence: Evidence, surplus: list[Finding]) -> set[int]:
    """The tracks that a strong finding would delete, all or nearly all."""
    lengths = Counter(evidence.truth.track.tolist())
    return {
        each.track
        for each in surplus
        if each.weight > _STRONG and len(each.frames) > 0.8 * lengths[each.track]
    }


def _merged(findings: list[Finding]) -> list[Finding]:
    """Findings about the same boxes become one, with the fix of the strongest."""
    kept: list[Finding] = []
    taken: dict[tuple[int, ...], int] = {}
    drift_ends: dict[tuple[int, int], int] = {}
    # A lone jump only hints at what a finding with a stretch explains, so it comes last.
    for finding in sorted(ranked(findings), key=lambda each: isinstance(each.fix, Split)):
        places = []
        if isinstance(finding.fix, Move | Delete | Split):
            places = list(zip(finding.frames.tolist(), *finding.boxes.T.tolist(), strict=True))
        earlier = [taken[place] for place in places if place in taken]
        if isinstance(finding.fix, Split) and not earlier:
            # A box that snaps back after a drift has not gone to somebody else.
            end = finding.track, finding.frame
            earlier = [drift_ends[end]] if end in drift_ends else []
        if 2 * len(earlier) > len(places):
            index = max(set(earlier), key=earlier.count)
            share = min(len(places) / len(kept[index].frames), 1)
            # Two parts of one drift, seen by the same check, are no second sign of it.
            share *= finding.reason != kept[index].reason
            kept[index] = replace(
                kept[index], weight=kept[index].weight + share * finding.weight / 2
            )
        else:
            taken |= dict.fromkeys(places, len(kept))
            if isinstance(finding.fix, Move):
                for frame in (int(finding.frames[0]), int(finding.frames[-1]) + 1):
                    drift_ends[finding.track, frame] = len(kept)
            kept.append(finding)
    return kept


def _pooled(opinions: Sequence[tuple[Evidence, list[Finding]]]) -> list[Finding]:
    """Merge several runs' findings, each error once. Agreement between runs ranks it higher."""
    merits = [_run_quality(evidence) for evidence, _ in opinions]
    says = [(merit / max(merits)) ** 2 for merit in merits]
    weighed = []
    for run, (own, findings) in enumerate(opinions):
        others = [
            (each, say) for (each, _), say in zip(opinions, says, strict=True) if each is not own
        ]
        weighed += [(_weighed(finding, says[run], others), run) for finding in findings]
    weighed.sort(key=lambda pair: -pair[0].weight)
    places, kept = FindingIndex([finding for finding, _ in weighed]), {}
    for index, (finding, run) in enumerate(weighed):
        rivals = {weighed[other][1] for other in places.matches(finding) if other in kept}
        # One run may see one person twice, but its other findings are about different boxes.
        if not (rivals if finding.kind is FindingKind.UNLABELLED else rivals - {run}):
            kept[index] = finding
    return list(kept.values())


def _run_quality(evidence: Evidence) -> float:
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
            if finding.kind is not FindingKind.UNLABELLED:
                return float(seen.mean())
            in_sight = other.visibility(BoxTable.build(frames, boxes[analysed]))
            return float((seen - _recall(other) * in_sight * (1 - seen)).mean())
        case Move(boxes=boxes):
            for_fix, fix_fits = _best(frames, boxes[analysed], found)
            for_truth, truth_fits = _best(frames, finding.boxes[analysed], found)
            return float(np.where(fix_fits > truth_fits, for_fix, -for_truth).mean())
    if finding.kind is FindingKind.ON_NOBODY:
        seen, _ = _best(frames, finding.boxes[analysed], found)
        return float((_recall(other) * (1 - seen) - seen).mean())
    return 0.0


def _recall(evidence: Evidence) -> float:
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
