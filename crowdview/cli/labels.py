"""Reading labels for a command."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from crowdview.cli.console import say

if TYPE_CHECKING:
    from crowdview.core.labels import Labels
    from crowdview.footage import Footage


def load_labels(
    path: Path,
    footage: "Footage | None" = None,
    person: str | None = None,
    frame_offset: int | None = None,
    **options: Any,
) -> "Labels":
    """Read labels and say the notes on stderr. `options` are the rest of `read_labels`'s."""
    from crowdview.formats import read_labels

    imported = read_labels(
        path, footage=footage, person=person, frame_offset=frame_offset, **options
    )
    for note in imported.notes:
        say(f"{path}: {note}")
    return imported.labels
