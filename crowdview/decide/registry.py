"""Every method, by name."""

from crowdview.decide.baselines import FULL_BODY, MIXTURE
from crowdview.decide.crowd import CROWD
from crowdview.decide.neural import NEURAL
from crowdview.decide.paper import PAPER

METHODS = {method.name: method for method in (CROWD, PAPER, FULL_BODY, MIXTURE, NEURAL)}
DEFAULT_METHOD = CROWD
