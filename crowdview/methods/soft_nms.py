"""Soft-NMS (Bodla et al., 2017): an overlap lowers a box's score in place of removing the box."""

from typing import Annotated

import numpy as np

from crowdview import Decisions, Hypotheses, Range, iou

Sigma = Annotated[float, Range(0.01, 2, "A score is multiplied by exp(-IoU² / sigma).")]


def decide(hypotheses: Hypotheses, sigma: Sigma = 0.3, threshold: float = 0.01) -> Decisions:
    decisions, scores = Decisions(hypotheses), hypotheses.score.copy()
    waiting = np.arange(len(hypotheses))
    while len(waiting):
        best = waiting[scores[waiting].argmax()]
        decisions.accept(best, scores[best])
        waiting = waiting[waiting != best]

        overlaps = iou(hypotheses.box[best], hypotheses.box[waiting])
        near, overlaps = waiting[overlaps > 0], overlaps[overlaps > 0]
        before = scores[near]
        scores[near] *= np.exp(-(overlaps**2) / sigma)
        decisions.reject(near[scores[near] <= threshold], by=best)
        waiting = waiting[scores[waiting] > threshold]

        sentence = f"#{hypotheses.id[best]} is the best left, and lowers {len(near)} scores."
        decisions.step(sentence, near, best, IoU=overlaps, before=before, after=scores[near])
    return decisions
