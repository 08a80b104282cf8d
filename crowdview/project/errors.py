"""Problems with a project that the window answers each in its own way."""

from pathlib import Path

from crowdview.core.errors import CrowdviewError


class ProjectInUse(CrowdviewError):
    """Another window has the project open. It can still be opened read-only."""


class FootageMissing(CrowdviewError):
    """Ask where the footage is, and `relink` it."""


class FootageDiffers(CrowdviewError):
    """Ask whether to use it all the same, and `relink` it with `accept_different`."""

    def __init__(self, message: str, footage: Path) -> None:
        super().__init__(message)
        self.footage = footage
