"""The parts of a person, and the paper's six part types."""

import re
from enum import IntEnum

from crowdview.core.errors import CrowdviewError

HEAD = "head"
PART_ROLES = (
    HEAD,
    "left shoulder",
    "right shoulder",
    "left hip",
    "right hip",
    "thigh",
    "left foot",
    "right foot",
)
"""Left and right are as seen in the picture."""


class PartType(IntEnum):
    """Which of a person's parts a hypothesis rests on. The paper and our files say "detector"."""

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
        return self.key.replace("-", " ") if self is not PartType.HEAD_SHOULDER else self.key

    @property
    def parent(self) -> "PartType":
        """The smallest type that holds this one (Figure 4). Full body is its own."""
        return PartType.UPPER_BODY if self >= PartType.HEAD_SHOULDER else PartType.FULL_BODY

    @classmethod
    def from_key(cls, key: str) -> "PartType":
        """In any case, and with spaces or underscores for hyphens."""
        for part_type in cls:
            if part_type.key == re.sub("[ _]", "-", str(key).lower()):
                return part_type
        keys = ", ".join(part_type.key for part_type in cls)
        raise CrowdviewError(f"There is no detector '{key}'. Choose from {keys}.")


NO_PARTS_TYPE = len(PartType)
"""In the column of part types, the value for a box from a detector that knows no parts."""
TYPE_KEYS = (*(part_type.key for part_type in PartType), "neural")
"""By type: the name in files and JSON."""
TYPE_LABELS = (*(part_type.label for part_type in PartType), "plain box")
"""By type: the name in sentences."""
