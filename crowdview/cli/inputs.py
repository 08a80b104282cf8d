"""Reading footage and labels for a command."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crowdview.cli.console import say

if TYPE_CHECKING:
    from crowdview.core.labels import Labels
    from crowdview.footage import Footage
    from crowdview.formats import Imported


@contextmanager
def load_footage(path: Path) -> "Iterator[Footage]":
    """Open footage and say its notes on stderr."""
    from crowdview.footage import open_footage

    with open_footage(path) as footage:
        for note in footage.notes:
            say(note)
        yield footage


def footage_if_given(path: Path | None) -> "Footage | nullcontext[None]":
    """For `--footage`."""
    from crowdview.footage import open_footage

    return open_footage(path) if path else nullcontext()


def load_labels(
    path: Path,
    footage: "Footage | None" = None,
    person: str | None = None,
    frame_offset: int | None = None,
    **options: Any,
) -> "Labels":
    """Read labels and say the notes on stderr. `options` are the rest of `read_labels`'s."""
    imported = read_any_labels(
        path, footage=footage, person=person, frame_offset=frame_offset, **options
    )
    for note in imported.notes:
        say(f"{path}: {note}")
    return imported.labels


def read_any_labels(path: Path, **options: Any) -> "Imported":
    """As `read_labels`, and from a project too."""
    from crowdview.formats import read_labels
    from crowdview.project.exchange import means_project, read_project

    if not means_project(path):
        return read_labels(path, **options)
    wanted = ("person", "frame_offset", "role", "need_people")
    return read_project(path, **{name: options[name] for name in wanted if name in options})
