"""The crowd method, for one frame: the set of people that explains it best.

`crowdview.tracking` then revises each frame's detections in the light of the frames around it.
"""

from crowdview.core.scores import PROBABILITIES
from crowdview.methods.base import Method, needs_six_types
from crowdview.methods.crowd.constants import CrowdConstants, defaults_for
from crowdview.methods.crowd.frame import clear_people, decide

CROWD = Method(
    "crowd",
    decide,
    CrowdConstants(),
    model="network",
    detectors=("network", "onnx", "candidates", "dpm"),
    defaults_for=defaults_for,
    check=needs_six_types,
    scores=PROBABILITIES,
    tracks=True,
    clear_people=clear_people,
)
