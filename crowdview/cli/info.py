"""`crowdview info`: what footage or labels hold."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from crowdview.cli.console import say
from crowdview.cli.files import footage_if_given, read_any_labels
from crowdview.cli.options import AsJson, FootageOfLabels, FrameOffset, Person
from crowdview.core.errors import CrowdviewError

Facts = dict[str, Any]

_LABEL_SUFFIXES = (".txt", ".csv", ".xml", ".json", ".odgt")


def info(
    path: Annotated[Path, typer.Argument(help="Footage, labels or a project.")],
    footage: FootageOfLabels = None,
    person: Person = None,
    frame_offset: FrameOffset = None,
    as_json: AsJson = False,
) -> None:
    """Describe footage, labels or a project."""
    from crowdview.formats.registry import NotLabels

    if not path.is_dir():
        try:
            facts = _label_facts(path, footage, person, frame_offset)
        except NotLabels:
            if path.suffix.lower() in _LABEL_SUFFIXES:
                raise
            facts = _footage_facts(path)
    else:
        facts = _folder_facts(path, footage, person, frame_offset)
    for note in facts["notes"]:
        say(f"{path}: {note}")
    print(json.dumps(facts) if as_json else _as_text(facts))


def _folder_facts(
    path: Path, footage: Path | None, person: str | None, offset: int | None
) -> Facts:
    """A folder may hold footage, labels or both."""
    from crowdview.formats.registry import NotLabels

    try:
        seen = _footage_facts(path)
    except CrowdviewError as footage_error:
        try:
            return _label_facts(path, footage, person, offset)
        except NotLabels as error:
            raise CrowdviewError(f"{footage_error} It holds no labels either.") from error
    try:
        labelled = _label_facts(path, footage or path, person, offset)
    except NotLabels:
        return seen
    except CrowdviewError as error:
        labelled = {"notes": [f"Its labels were not read: {error}"]}
    return seen | labelled | {"notes": seen["notes"] + labelled["notes"]}


def _footage_facts(path: Path) -> Facts:
    from crowdview.footage import open_footage

    with open_footage(path) as footage:
        count = footage.frame_count
        return {
            "frames": count,
            "width": footage.width,
            "height": footage.height,
            "fps": footage.fps,
            "seconds": footage.time(count) + 1 / footage.fps,
            "notes": list(footage.notes),
        }


def _label_facts(path: Path, footage: Path | None, person: str | None, offset: int | None) -> Facts:
    import numpy as np

    from crowdview.formats.reading import track_count
    from crowdview.project.exchange import PROJECT_FORMAT, project_facts

    with footage_if_given(footage) as opened:
        imported = read_any_labels(
            path,
            footage=opened,
            person=person,
            frame_offset=offset,
            need_people=False,
            need_pixels=False,
        )
    labels, boxes = imported.labels, imported.labels.boxes
    counts = np.bincount(boxes.class_index, minlength=len(labels.classes)).tolist()
    return {
        "format": imported.format,
        "boxes": len(boxes),
        "tracks": track_count(boxes),
        "people": int((labels.is_person() & ~boxes.ignore).sum()),
        "ignored": int(boxes.ignore.sum()),
        "frames_with_boxes": len(np.unique(boxes.frame)),
        "first_frame": int(boxes.frame[0]) if len(boxes) else None,
        "last_frame": int(boxes.frame[-1]) if len(boxes) else None,
        "frame_offset": imported.frame_offset,
        "classes": {name: n for name, n in zip(labels.classes, counts, strict=True) if n},
        **(project_facts(path) if imported.format == PROJECT_FORMAT else {}),
        "notes": list(imported.notes),
    }


def _as_text(facts: Facts) -> str:
    lines = []
    for key, value in facts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{name} ({count})" for name, count in value.items())
        elif isinstance(value, list):
            value = ", ".join(value)
        elif isinstance(value, float):
            value = f"{value:.6g}"
        if key != "notes" and value not in (None, ""):
            lines.append(f"{key.replace('_', ' '):<19}{value}")
    return "\n".join(lines)
