"""Run every check, and put the findings in order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdview.audit.backdrop import Backdrop, held_against
from crowdview.audit.drifts import find_drifts
from crowdview.audit.evidence import Evidence, believable
from crowdview.audit.finding import Finding, ranked
from crowdview.audit.fixes import Delete, Move, Split
from crowdview.audit.misplaced import find_misfits, find_misplaced
from crowdview.audit.missing import find_missing
from crowdview.audit.motion import find_jumps
from crowdview.audit.opinions import pooled
from crowdview.audit.surplus import find_duplicates, find_empty
from crowdview.audit.whole_file import find_whole_file
from crowdview.core.labels import Labels

_LEAST_WEIGHT, _STRONG = 0.25, 1.2


def audit(truth: Labels, runs: Sequence[Labels], backdrop: Backdrop) -> list[Finding]:
    """The likeliest first. A run looks only at the frames that are both labelled and analysed."""
    opinions = [_opinion(truth, detections, backdrop) for detections in runs]
    return [each for each in pooled(opinions) if each.weight >= _LEAST_WEIGHT]


def _opinion(
    truth: Labels, detections: Labels, backdrop: Backdrop
) -> tuple[Evidence, list[Finding]]:
    footage, found = backdrop.footage, detections.people()
    frames = np.arange(1, footage.frame_count + 1)
    for labels in (truth, detections):
        frames = frames if labels.covered is None else np.intersect1d(frames, labels.covered)
    evidence = Evidence(truth, found, frames, (footage.width, footage.height))
    free = evidence.free.copy()
    people = truth.boxes.take(truth.is_person() & ~truth.boxes.ignore)
    surplus = [*find_duplicates(evidence), *held_against(backdrop, list(find_empty(evidence)))]
    findings = [
        *find_whole_file(people, believable(found), footage.frame_count),
        *find_jumps(evidence),
        *find_drifts(evidence),
        *find_misplaced(evidence, free),
        *find_misfits(evidence),
        *surplus,
        *held_against(backdrop, list(find_missing(evidence, free, _doomed(evidence, surplus)))),
    ]
    # A second opinion can at most double a weight.
    return evidence, [each for each in _merged(findings) if 2 * each.weight >= _LEAST_WEIGHT]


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
