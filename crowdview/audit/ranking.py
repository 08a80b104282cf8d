"""Run every check, and put the findings in order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from crowdview.audit.backdrop import Backdrop, held_against
from crowdview.audit.checks.drifts import find_drifts
from crowdview.audit.checks.misplaced import find_misfits, find_misplaced
from crowdview.audit.checks.missing import find_missing
from crowdview.audit.checks.motion import find_jumps
from crowdview.audit.checks.surplus import find_duplicates, find_empty
from crowdview.audit.checks.whole_file import find_whole_file
from crowdview.audit.evidence import Evidence
from crowdview.audit.finding import Finding, ranked
from crowdview.audit.fixes import Delete, Move, Split
from crowdview.audit.opinions import pooled
from crowdview.core.arrays import Ints
from crowdview.core.labels import Labels, with_analysed_frames
from crowdview.footage import Footage

_LEAST_WEIGHT, _STRONG = 0.25, 1.2


def audit(truth: Labels, runs: Sequence[Labels], backdrop: Backdrop) -> list[Finding]:
    """The likeliest first. A run looks only at the frames that are both labelled and analysed."""
    opinions = []
    for detections in runs:
        evidence = _evidence(truth, detections, backdrop.footage)
        whole_file = find_whole_file(truth, detections, backdrop.footage.frame_count)
        findings = [*whole_file, *_checks(evidence, backdrop)]
        # A second opinion can at most double a weight.
        opinions.append((evidence, [f for f in _merged(findings) if 2 * f.weight >= _LEAST_WEIGHT]))
    return [each for each in pooled(opinions) if each.weight >= _LEAST_WEIGHT]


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


def _checks(evidence: Evidence, backdrop: Backdrop) -> Iterator[Finding]:
    """Their order matters: a detection that explains a misplaced box is nobody new."""
    free = evidence.free.copy()
    yield from find_jumps(evidence)
    yield from find_drifts(evidence)
    yield from find_misplaced(evidence, free)
    yield from find_misfits(evidence)
    surplus = [*find_duplicates(evidence), *held_against(backdrop, list(find_empty(evidence)))]
    yield from surplus
    yield from held_against(
        backdrop, list(find_missing(evidence, free, _doomed(evidence, surplus)))
    )


def _doomed(evidence: Evidence, surplus: list[Finding]) -> set[int]:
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
    # A lone jump only hints at what a finding with a stretch explains, so it comes last.
    for finding in sorted(ranked(findings), key=lambda each: isinstance(each.fix, Split)):
        places = []
        if isinstance(finding.fix, Move | Delete | Split):
            places = list(zip(finding.frames.tolist(), *finding.boxes.T.tolist(), strict=True))
        earlier = [taken[place] for place in places if place in taken]
        if 2 * len(earlier) > len(places):
            index = max(set(earlier), key=earlier.count)
            share = min(len(places) / len(kept[index].frames), 1)
            kept[index] = replace(
                kept[index], weight=kept[index].weight + share * finding.weight / 2
            )
        else:
            taken |= dict.fromkeys(places, len(kept))
            kept.append(finding)
    return kept
