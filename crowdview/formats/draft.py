"""What a reader is asked, and what it hands back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from crowdview.core.labels import Labels

if TYPE_CHECKING:
    from crowdview.footage import Footage

Role = Literal["truth", "detections"]


@dataclass(frozen=True)
class Request:
    path: Path
    files: list[Path]
    """One, or many for a format with a file per image."""
    footage: "Footage | None"
    like: Labels | None
    role: Role | None
    need_pixels: bool
    notes: list[str] = field(default_factory=list)
    """Readers add what they assumed and left out."""


@dataclass(frozen=True)
class Draft:
    """Labels under the file's own frame numbers, before the person class is known."""

    labels: Labels
    offset: int = 0
    """What to add to those numbers, unless the user knows better."""
    ambiguous: bool = False
    """The offset is a guess."""
    pinned: bool = False
    """The frames were found by name, so no offset applies."""
