"""Writing MOT: nine columns for labels with MOT17's classes and visibility, else ten."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.formats.classes import used_classes
from crowdview.formats.export import Export, distinct_tracks
from crowdview.formats.mot.columns import MOT17_CLASSES
from crowdview.formats.single_class import class_losses, only_people
from crowdview.formats.values import SCORE_PLACES, decimal

_CHUNK = 50_000


def format_rows(table: BoxTable) -> str:
    """Ten-column lines. Detections can be written a frame at a time."""
    return "".join(f"{start},-1,-1,-1\n" for start in _seven_columns(table))


def write(export: Export) -> Iterator[str]:
    numbers = _class_numbers(export.labels)
    table = export.labels.boxes if numbers else only_people(export.labels)
    table = replace(table, track=distinct_tracks(table))
    for start in range(0, len(table), _CHUNK):
        chunk = table.take(slice(start, start + _CHUNK))
        yield _nine_columns(chunk, numbers) if numbers else format_rows(chunk)


def losses(export: Export) -> list[str]:
    labels, boxes = export.labels, export.labels.boxes
    found = []
    if not _class_numbers(labels):
        found += class_losses(labels)
        if not np.isnan(boxes.visibility).all():
            found.append("Visibility is left out: it goes only with MOT17's classes.")
    if not np.isnan(boxes.score).all() and boxes.ignore.any():
        found.append("One column holds scores and ignore flags, so ignored boxes get score 0.")
    return found


def _class_numbers(labels: Labels) -> dict[int, int] | None:
    """MOT17's number for each class index in use, or None if nine columns do not suit."""
    if np.isnan(labels.boxes.visibility).all():
        return None
    known = {name: number for number, name in MOT17_CLASSES.items()}
    numbers = {}
    for index, name in zip(np.unique(labels.boxes.class_index), used_classes(labels), strict=True):
        number = int(name) if name.isdecimal() and len(name) < 10 else known.get(name.lower())
        if name in labels.person_classes:
            number = 1
        elif number is None or (labels.person_classes and not 1 < number <= len(known)):
            return None
        numbers[int(index)] = number
    return numbers


def _nine_columns(table: BoxTable, numbers: dict[int, int]) -> str:
    rows = zip(
        _seven_columns(table), table.class_index.tolist(), table.visibility.tolist(), strict=True
    )
    return "".join(
        f"{start},{numbers[index]},{-1 if math.isnan(share) else decimal(share, 6)}\n"
        for start, index, share in rows
    )


def _seven_columns(table: BoxTable) -> Iterator[str]:
    columns = (
        table.frame,
        table.track,
        table.box + np.array([1, 1, 0, 0]),
        table.score,
        table.ignore,
    )
    for frame, track, box, score, ignore in zip(*(c.tolist() for c in columns), strict=True):
        seventh = "0" if ignore else "1" if math.isnan(score) else decimal(score, SCORE_PLACES)
        yield f"{frame},{track},{','.join(map(decimal, box))},{seventh}"
