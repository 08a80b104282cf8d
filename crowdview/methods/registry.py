"""Every method, by name."""

from crowdview.methods import soft_nms
from crowdview.methods.crowd import CROWD
from crowdview.methods.final import FINAL
from crowdview.methods.functions import method_of
from crowdview.methods.nms import FULL_BODY, MIXTURE, NEURAL, NMS
from crowdview.methods.paper import PAPER

SOFT_NMS = method_of("soft-nms", soft_nms.decide)
METHODS = {
    method.name: method
    for method in (CROWD, PAPER, NMS, SOFT_NMS, FULL_BODY, MIXTURE, NEURAL, FINAL)
}
DEFAULT_METHOD = CROWD
