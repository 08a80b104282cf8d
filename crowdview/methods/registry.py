"""Every method, by name."""

from crowdview.methods.crowd import CROWD
from crowdview.methods.nms import FULL_BODY, MIXTURE, NEURAL, NMS
from crowdview.methods.paper import PAPER

METHODS = {method.name: method for method in (CROWD, PAPER, NMS, FULL_BODY, MIXTURE, NEURAL)}
DEFAULT_METHOD = CROWD
