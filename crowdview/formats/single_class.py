"""For formats without classes, in which every box reads back as a person."""

from crowdview.core.errors import advised
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.formats.values import counted


def only_people(labels: Labels) -> BoxTable:
    return labels.people() if labels.person_classes else labels.boxes


def class_losses(labels: Labels) -> list[str]:
    if not labels.person_classes and len(labels.boxes):
        loss = "Classes are left out, so every box will read as a person."
        return [advised(loss, command_line="Use --person to choose.")]
    if others := len(labels.boxes) - len(labels.people()):
        return [f"It has no classes, so all but people are left out: {counted(others, 'box')}."]
    if not labels.is_person().all():
        return ["The classes of ignored boxes are left out."]
    return []
