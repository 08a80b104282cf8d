"""`crowdview convert`: labels from one format to another."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from crowdview.cli.console import say
from crowdview.cli.labels import load_labels
from crowdview.cli.options import FootageOfLabels, Force, FrameOffset, Person
from crowdview.core.errors import CrowdviewError

_BY_SUFFIX = {".txt": "mot", ".csv": "mot", ".json": "coco", ".odgt": "odgt"}


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A label file or folder.")],
    output: Annotated[
        Path, typer.Argument(metavar="OUT", help="A file; for voc, yolo and labelme, a folder.")
    ],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="mot, cvml, cvat, coco, voc, yolo, labelme or odgt. "
            "Not needed where OUT ends in .txt, .json or .odgt.",
        ),
    ] = None,
    footage: FootageOfLabels = None,
    person: Person = None,
    frame_offset: FrameOffset = None,
    force: Force = False,
) -> None:
    """Convert labels to another format."""
    from crowdview.footage import open_footage
    from crowdview.formats import export_losses, write_labels
    from crowdview.formats.writing import writable

    name = to.lower() if to else _BY_SUFFIX.get(output.suffix.lower())
    if name is None:
        raise CrowdviewError(f"The name {output} does not say which format to write. Add --to.")
    title = writable(name).title
    with open_footage(footage) if footage else nullcontext() as opened:
        labels = load_labels(source, opened, person, frame_offset, need_people=False)
        for loss in export_losses(labels, name, footage=opened):
            say(f"Warning: {loss}")
        write_labels(labels, output, name, footage=opened, replace=force)
    say(f"Wrote {output} as {title}.")
