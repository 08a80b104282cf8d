"""Every method, by name."""

from crowdview.decide.baselines import FULL_BODY, MIXTURE
from crowdview.decide.paper import PAPER

METHODS = {method.name: method for method in (PAPER, FULL_BODY, MIXTURE)}
DEFAULT_METHOD = PAPER
