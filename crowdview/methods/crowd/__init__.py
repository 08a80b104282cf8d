"""The crowd method, for one frame: the set of people that explains it best.

`crowdview.tracking` then revises each frame's detections in the light of the frames around it.
"""

from crowdview.core.parts import PartType
from crowdview.methods.base import Method, ScoreRange, needs_six_types
from crowdview.methods.crowd.constants import CrowdConstants
from crowdview.methods.crowd.frame import decide

CROWD = Method(
    "crowd",
    CrowdConstants(),
    tuple(PartType),
    needs_six_types,
    decide,
    ScoreRange(0.0, 1.0, 0.5),
    tracks=True,
)
