"""The sizes of people to search for."""

import math
from dataclasses import dataclass

from crowdview.core.arrays import Flags, Floats, plain
from crowdview.core.errors import CrowdviewError

_MOST_HEIGHT = 40_000


@dataclass(frozen=True)
class Heights:
    """In pixels. None leaves that end to crowdview."""

    smallest: float | None = None
    largest: float | None = None

    def __post_init__(self) -> None:
        for name in ("smallest", "largest"):
            height = plain(getattr(self, name))
            object.__setattr__(self, name, height)
            is_number = isinstance(height, int | float)
            if height is not None and not (is_number and 1 <= height <= _MOST_HEIGHT):
                raise CrowdviewError(
                    f"A height must be from 1 to {_MOST_HEIGHT:,} pixels, not {height!r}."
                )
        if self.smallest and self.largest and self.smallest > self.largest:
            raise CrowdviewError(
                f"The smallest height, {self.smallest:g}, is above the largest, {self.largest:g}."
            )

    def allows(self, heights: Floats) -> Flags:
        return (heights >= (self.smallest or 0)) & (heights <= (self.largest or math.inf))
