"""`crowdview convert`: labels from one format to another."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli.console import say
from crowdview.cli.files import footage_if_given, guard_for, load_labels
from crowdview.cli.options import FootageOfLabels, Force, FrameOffset, OutputCutoff, Person
from crowdview.core.errors import CrowdviewError

if TYPE_CHECKING:
    from crowdview.core.labels import Labels
    from crowdview.footage import Footage

_BY_SUFFIX = {".txt": "mot", ".csv": "mot", ".json": "coco", ".odgt": "odgt"}


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="Labels, or a project.")],
    output: Annotated[
        Path, typer.Argument(metavar="OUT", help="A file; for voc, yolo and labelme, a folder.")
    ],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="mot, cvml, cvat, coco, voc, yolo, labelme or odgt. "
            "Not needed where OUT ends in .txt, .json, .odgt or .crowdview.",
        ),
    ] = None,
    footage: FootageOfLabels = None,
    person: Person = None,
    frame_offset: FrameOffset = None,
    cutoff: OutputCutoff = None,
    force: Force = False,
) -> None:
    """Convert labels to another format, or into or out of a project."""
    from crowdview.formats import export_losses, write_labels
    from crowdview.formats.writing import writable
    from crowdview.project import SUFFIX

    guard = guard_for([source], [footage])
    guard.check(output)
    if output.suffix.lower() == SUFFIX:
        if to:
            raise CrowdviewError(f"{output} names a project, so leave out --to.")
        say(_into_project(source, output, footage, person, frame_offset, cutoff, force))
        return
    name = to.lower() if to else _BY_SUFFIX.get(output.suffix.lower())
    if name is None:
        raise CrowdviewError(f"The name {output} does not say which format to write. Add --to.")
    title = writable(name).title
    with footage_if_given(footage) as opened:
        labels = _read(source, opened, person, frame_offset, cutoff)
        for loss in export_losses(labels, name, footage=opened):
            say(f"Warning: {loss}")
        write_labels(labels, output, name, footage=opened, replace=force, guard=guard)
    say(f"Wrote {output} as {title}.")


def _into_project(
    source: Path,
    output: Path,
    footage: Path | None,
    person: str | None,
    frame_offset: int | None,
    cutoff: float | None,
    force: bool,
) -> str:
    import numpy as np

    from crowdview.project import Project, is_project
    from crowdview.project.exchange import project_output

    is_changed = footage or person or frame_offset or cutoff is not None
    if is_project(source) and not (is_changed or is_project(output)):
        with Project.open(source, read_only=True) as project:
            project.save_as(output, replace=force)
        return f"Copied the project to {output}."
    with footage_if_given(footage) as opened:
        labels = _read(source, opened, person, frame_offset, cutoff)
        scores, origin = labels.boxes.score, str(source.resolve())
        if len(scores) and not np.isnan(scores).any():
            with project_output(output, opened, force=force) as project:
                project.runs.add_imported(source.resolve().stem, labels)
            return f"Wrote {output}, with these detections as a run."
        with project_output(output, opened, force=force, truth=labels, source=origin):
            return f"Wrote {output}, with these labels as its truth."


def _read(
    source: Path,
    footage: "Footage | None",
    person: str | None,
    frame_offset: int | None,
    cutoff: float | None,
) -> "Labels":
    from crowdview.formats.base import from_cutoff
    from crowdview.project.exchange import means_project

    # Only detections have scores, so of a project it is the run that is meant.
    role = "detections" if cutoff is not None and means_project(source) else None
    labels = load_labels(source, footage, person, frame_offset, need_people=False, role=role)
    if cutoff is None:
        return labels
    kept = from_cutoff(labels, cutoff)
    say(f"The cut-off keeps {len(kept.boxes):,} of {len(labels.boxes):,} boxes.")
    return kept
