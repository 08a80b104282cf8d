"""Writing labels, all or nothing."""

from pathlib import Path
from typing import TYPE_CHECKING

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.core.labels import Labels
from crowdview.formats.export import Export
from crowdview.formats.folders import write_folder
from crowdview.formats.registry import FORMATS, Format

if TYPE_CHECKING:
    from crowdview.footage import Footage


def writable(name: str) -> Format:
    if name not in FORMATS:
        raise CrowdviewError(f"There is no format '{name}'. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name]


def write_labels(
    labels: Labels,
    path: Path | str,
    format: str,
    *,
    footage: "Footage | None" = None,
    replace: bool = False,
) -> None:
    """Write a file, or a folder for a format with a file per image.

    `footage` supplies the image names and sizes that the labels lack.
    """
    entry, export, path = writable(format), Export(labels, footage), Path(path)
    if entry.write_folder:
        write_folder(path, entry.write_folder(export), replace=replace)
    elif entry.write:
        with (
            atomic_output(path, replace=replace) as scratch,
            scratch.open("w", encoding="utf-8", newline="\n") as file,
        ):
            file.writelines(entry.write(export))
