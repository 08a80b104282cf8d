"""Boxes that are beside their person, or of the wrong size."""

from collections.abc import Iterator

import numpy as np

from crowdview.audit.checks.extent import OFF, whole_drift
from crowdview.audit.checks.motion import kind_of
from crowdview.audit.evidence import SURE, WITHIN, Evidence, smooth_boxes, subject
from crowdview.audit.finding import Finding, FindingKind
from crowdview.audit.fixes import Move
from crowdview.audit.rows import change, changed, stretches
from crowdview.core.arrays import Flags
from crowdview.core.boxes import share_inside
from crowdview.methods.size_prior import TOLERANCE

_LONG = 60


def find_misplaced(evidence: Evidence, free: Flags) -> Iterator[Finding]:
    """Find boxes that lie beside their detection, or differ from it in size.

    `free` loses each detection that a finding accounts for.
    """
    truth, found, nearest = evidence.truth, evidence.found, evidence.nearest
    has = nearest >= 0
    away, score = np.zeros((len(truth), 4)), np.r_[found.score, 0][nearest]
    away[has] = change(truth.box[has], found.box[nearest[has]])
    distance = np.linalg.norm(away / OFF, axis=1)
    doubt = score * np.clip(2 * distance - 1.4, 0, 1) * (0.3 + 0.7 * evidence.visible)
    doubt *= evidence.completeness
    # Detectors expect a whole, upright adult. A child, or the visible part, is a box within that.
    within = share_inside(truth.box[has], found.box[nearest[has]]) > WITHIN
    doubt[has] *= np.where(within, 0.3, 1)
    for rows in evidence.tracks:
        for stretch in stretches(
            evidence.slots[rows], (distance[rows] > 1) & (score[rows] > SURE / 2)
        ):
            own, off = truth.take(rows[stretch]), rows[stretch][distance[rows[stretch]] > 1]
            # A box that is off is off the same way throughout, where a detector's slips vary.
            typical = np.median(away[off], axis=0)
            steady = np.exp(-np.linalg.norm((away[off] - typical) / OFF, axis=1).mean())
            total = doubt[off].sum()
            weight = float(1.5 * steady * np.log1p(total / 2) * np.sqrt(total / len(own)))
            free[nearest[off]] &= weight < SURE
            right = smooth_boxes(own.frame, truth.frame[off], found.box[nearest[off]])
            kind, track = kind_of(typical), int(own.track[0])
            how = "lies beside" if kind is FindingKind.OFF_PERSON else "is not the size of"
            reason = f"{subject(track)} {how} the person that the detector sees."
            fix = whole_drift(evidence, rows, stretch, right)
            yield Finding(kind, fix.rows.frame, fix.rows.box, weight, reason, fix, track)


def find_misfits(evidence: Evidence) -> Iterator[Finding]:
    """Find boxes whose height does not fit the size prior, unless a detection agrees with them."""
    truth, prior = evidence.truth, evidence.prior
    if not prior:
        return
    misfit = prior.misfit(truth.box)
    x, y, width, height = truth.box.T
    expected = prior.height_at(x + width / 2, y + height)
    for rows in evidence.tracks:
        odd = (misfit[rows] > TOLERANCE) & (expected[rows] > 0)
        for stretch in stretches(evidence.slots[rows], odd, gap=1):
            chosen = rows[stretch]
            own, growth = truth.take(chosen), np.log(expected[chosen] / height[chosen])
            right = changed(
                own.box, np.column_stack([0 * growth, -np.expm1(growth) / 2, growth, growth])
            )
            unseen = (1 - evidence.support[chosen]) * evidence.completeness[chosen] ** 2
            weight = float(min(unseen.sum() / 10, 1) * unseen.mean())
            weight *= 0.5 if 2 * len(chosen) > len(rows) or len(chosen) > _LONG else 1  # A child?
            track, ratio = int(own.track[0]), np.exp(-growth.mean())
            reason = f"{subject(track)} is {ratio:.1f} times as tall as people are at this place."
            yield Finding(
                FindingKind.WRONG_SIZE, own.frame, own.box, weight, reason, Move(own, right), track
            )
