"""Scoring detections against truth: matching, protocols, curves and tracking metrics."""

from crowdview.evaluate.curve import Curve, OperatingPoint
from crowdview.evaluate.evaluation import Evaluation
from crowdview.evaluate.frames import scored_frames
from crowdview.evaluate.live import LiveScore
from crowdview.evaluate.matching import NO_MATCH, Matches
from crowdview.evaluate.protocols import PROTOCOLS
from crowdview.evaluate.rules import Outcome
from crowdview.evaluate.scoring import evaluate, match_labels

__all__ = [
    "NO_MATCH",
    "PROTOCOLS",
    "Curve",
    "Evaluation",
    "LiveScore",
    "Matches",
    "OperatingPoint",
    "Outcome",
    "evaluate",
    "match_labels",
    "scored_frames",
]
