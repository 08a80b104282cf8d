"""Scoring detections against truth: matching, protocols, curves and tracking metrics."""

from crowdview.evaluate.evaluation import Curve, Evaluation, OperatingPoint, evaluate, match_labels
from crowdview.evaluate.live import LiveScore
from crowdview.evaluate.matching import NO_MATCH, Matches, scored_frames
from crowdview.evaluate.protocols import PROTOCOLS, MatchOutcome

__all__ = [
    "NO_MATCH",
    "PROTOCOLS",
    "Curve",
    "Evaluation",
    "LiveScore",
    "MatchOutcome",
    "Matches",
    "OperatingPoint",
    "evaluate",
    "match_labels",
    "scored_frames",
]
