"""How the window last showed a project, which commands follow too."""

from contextlib import suppress
from typing import Any, Self

import msgspec

from crowdview.core.errors import CrowdviewError
from crowdview.project.project import Project


class StoredView(msgspec.Struct):
    """Runs go by their numbers in the project."""

    footage: str = ""
    """The fingerprint of the footage that `shown` was chosen for."""
    shown: int | None = None
    latest: int = 0
    """A run added after this one, by a command, is shown in place of `shown`."""
    cutoffs: dict[int, float] = {}
    what_ifs: dict[int, dict[str, Any]] = {}
    protocol: str = "paper"
    iou: float | None = None

    @classmethod
    def of(cls, project: Project) -> Self:
        """The project's view, or the usual one if it has none that can be read."""
        with suppress(CrowdviewError, msgspec.ValidationError):
            return msgspec.convert(project.view_state, cls, str_keys=True)
        return cls()

    def shown_among(self, numbers: list[int], fingerprint: str) -> int | None:
        """The run that was shown last, unless it has gone or a later one has been added."""
        is_valid = self.footage == fingerprint and self.shown in numbers
        return self.shown if is_valid and max(numbers) <= self.latest else None
