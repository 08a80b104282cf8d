"""The crowd method, for one frame: the set of people that explains it best.

`crowdview.track` then revises each frame's detections in the light of the frames around it.
"""

from crowdview.core.detectors import Detector
from crowdview.decide.crowd.constants import CrowdConstants
from crowdview.decide.crowd.frame import decide
from crowdview.decide.method import Method, ScoreRange, needs_six_detectors

CROWD = Method(
    "crowd",
    CrowdConstants(),
    tuple(Detector),
    needs_six_detectors,
    decide,
    ScoreRange(0.0, 1.0, 0.5),
    uses_time=True,
)
