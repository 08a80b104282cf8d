"""Which classes mean a person, and what a format without classes keeps."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdview.core.errors import CrowdviewError, advised
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.formats.attributes import CROWD, DIFFICULT
from crowdview.formats.base import ReadRequest
from crowdview.formats.values import counted

_USUAL_NAMES = {"person", "persons", "pedestrian", "pedestrians", "ped", "human"}


class PersonClassNeeded(CrowdviewError):
    """Read the file again with one of `classes` as the person."""

    def __init__(self, path: Path, classes: Sequence[str], wanted: str | None = None) -> None:
        self.path, self.classes, self.wanted = path, tuple(classes), wanted
        shown = ", ".join(f"'{name}'" for name in classes[:20]) + ", ..." * (len(classes) > 20)
        missing = f"'{wanted}'" if wanted else "with a usual name for a person"
        super().__init__(
            advised(
                f"{path} has no class {missing}. Its classes are {shown}.",
                command_line="Name the one that means a person with --person.",
                window="Name the one that means a person.",
            )
        )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.path, self.classes, self.wanted)


def used_classes(labels: Labels) -> list[str]:
    """The names of the classes that have boxes."""
    return [labels.classes[index] for index in np.unique(labels.boxes.class_index)]


def with_people(labels: Labels, wanted: str | None, request: ReadRequest) -> Labels:
    """Set `person_classes` to the `wanted` class, or else to any with a usual name for people."""
    people = {name for name in labels.classes if means_a_person(name)}
    if wanted is not None:
        people = _chosen(labels, wanted.strip(), people, request)
    labels = replace(labels, person_classes=frozenset(people))
    return _ignoring_difficult_people(labels)


def require_people(labels: Labels, path: Path) -> None:
    """Raise `PersonClassNeeded` if boxes count but no class is known to mean a person."""
    if not labels.person_classes and not labels.boxes.ignore.all():
        raise PersonClassNeeded(path, used_classes(labels))


def means_a_person(name: str) -> bool:
    return unicodedata.normalize("NFKC", name).casefold().strip(" .,;") in _USUAL_NAMES


def _chosen(labels: Labels, wanted: str, usual: set[str], request: ReadRequest) -> set[str]:
    named = {name for name in labels.classes if name.casefold() == wanted.casefold()}
    numbered = {name for name, number in labels.class_ids.items() if str(number) == wanted}
    if named or numbered:
        return named or numbered
    # One --person serves every file of a command, so it may be meant for another of them.
    meant_for_another = request.role == "detections" or wanted.isdigit() or means_a_person(wanted)
    if set(used_classes(labels)) <= usual:
        return usual
    if usual and meant_for_another:
        request.notes.append(f"It has no class '{wanted}', so '{min(usual)}' means a person.")
        return usual
    raise PersonClassNeeded(request.path, used_classes(labels), wanted)


def _ignoring_difficult_people(labels: Labels) -> Labels:
    boxes = labels.boxes
    ignore, region, attributes = boxes.ignore.copy(), boxes.region.copy(), boxes.attributes.copy()
    for row in np.flatnonzero(labels.is_person() & attributes.astype(bool)):
        rest = dict(attributes[row])
        crowd, difficult = (rest.get(key) is True and rest.pop(key) for key in (CROWD, DIFFICULT))
        if crowd or difficult:
            ignore[row], attributes[row] = True, rest or None
            region[row] |= crowd
    return replace(
        labels, boxes=replace(boxes, ignore=ignore, region=region, attributes=attributes)
    )


def only_people(labels: Labels) -> BoxTable:
    """The boxes to write in a format without classes, where every box reads back as a person."""
    return labels.people() if labels.person_classes else labels.boxes


def class_losses(labels: Labels) -> list[str]:
    """Warnings about what a format without classes would lose."""
    if not labels.person_classes and len(labels.boxes):
        loss = "Classes are left out, so every box will read as a person."
        return [advised(loss, command_line="Use --person to choose.")]
    if others := len(labels.boxes) - len(labels.people()):
        return [f"It has no classes, so all but people are left out: {counted(others, 'box')}."]
    if not labels.is_person().all():
        return ["The classes of ignored boxes are left out."]
    return []
