"""The paper's six detector types, and one more type for neural networks."""

import re
from enum import IntEnum

from crowdview.core.errors import CrowdviewError


class Detector(IntEnum):
    """Left and right are as seen in the picture."""

    FULL_BODY = 0
    UPPER_BODY = 1
    LOWER_BODY = 2
    HEAD_SHOULDER = 3
    LEFT_UPPER_BODY = 4
    RIGHT_UPPER_BODY = 5

    @property
    def key(self) -> str:
        """The name in files and JSON."""
        return self.name.lower().replace("_", "-")

    @property
    def label(self) -> str:
        """The name in sentences."""
        return self.key.replace("-", " ") if self is not Detector.HEAD_SHOULDER else self.key

    @property
    def parent(self) -> "Detector":
        """The smallest detector that holds this one (Figure 4). Full body is its own."""
        return Detector.UPPER_BODY if self >= Detector.HEAD_SHOULDER else Detector.FULL_BODY

    @classmethod
    def from_key(cls, key: str) -> "Detector":
        """In any case, and with spaces or underscores for hyphens."""
        for detector in cls:
            if detector.key == re.sub("[ _]", "-", str(key).lower()):
                return detector
        keys = ", ".join(detector.key for detector in cls)
        raise CrowdviewError(f"There is no detector '{key}'. Choose from {keys}.")


NEURAL_TYPE = len(Detector)
"""The type of a neural network's box, which stands where a `Detector` would."""
TYPE_KEYS = (*(detector.key for detector in Detector), "neural")
"""By type: the name in files and JSON."""
TYPE_LABELS = (*(detector.label for detector in Detector), "neural")
"""By type: the name in sentences."""
