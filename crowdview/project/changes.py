"""How the truth differs from the truth as it was imported."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from crowdview.core.files import atomic_output
from crowdview.core.table import NO_TRACK, Origin
from crowdview.evaluate.writers import write_csv_rows
from crowdview.formats.base import Row, rows
from crowdview.project.edit import RowDiff
from crowdview.project.truth import Truth

_SIDES = ("x", "y", "width", "height")
_FIELDS = (
    *("track", "class", *_SIDES, "occluded", "ignore", "region", "visibility"),
    *(*(f"visible_{side}" for side in _SIDES), "keyframe", "origin"),
)
COLUMNS = ("frame", "change", "what", "id", "fields", *_FIELDS, *(f"old_{f}" for f in _FIELDS))


def list_changes(truth: Truth) -> Iterator[Row]:
    """A row for each box, and then each outside mark, that was added, deleted or changed."""
    for what, before, after in (
        ("box", truth.original.boxes, truth.boxes),
        ("outside mark", truth.original.outside, truth.outside),
    ):
        for key in sorted(before.blocks.keys() | after.blocks.keys()):
            if before.blocks.get(key) is not after.blocks.get(key):
                diff = RowDiff.between(before.rows_in(key), after.rows_in(key))
                yield from _rows(diff, what, truth.state.classes)


def write_changes(truth: Truth, path: Path, *, replace: bool = False) -> None:
    """Write `list_changes` as a table with `COLUMNS`."""
    with atomic_output(path, replace=replace) as scratch:
        write_csv_rows(scratch, COLUMNS, list_changes(truth))


def _rows(diff: RowDiff, what: str, classes: tuple[str, ...]) -> Iterator[Row]:
    old, new = (
        {(row["frame"], row["id"]): _cells(row, classes) for row in rows(table)}
        for table in (diff.removed, diff.added)
    )
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key, {}), new.get(key, {})
        change = "changed" if before and after else "added" if after else "deleted"
        fields = [name for name in before if after and before[name] != after[name]]
        if fields or change != "changed":
            described = {"frame": key[0], "change": change, "what": what, "id": key[1]}
            earlier = {f"old_{name}": value for name, value in before.items()}
            yield described | {"fields": " ".join(fields)} | after | earlier


def _cells(row: Row, classes: tuple[str, ...]) -> Row:
    numbers = {
        **dict(zip(_SIDES, row["box"], strict=True)),
        "visibility": row["visibility"],
        **{f"visible_{side}": v for side, v in zip(_SIDES, row["visible_box"], strict=True)},
    }
    return {
        "track": None if row["track"] == NO_TRACK else row["track"],
        "class": classes[row["class_index"]],
        **{name: None if np.isnan(value) else value for name, value in numbers.items()},
        **{name: int(row[name]) for name in ("occluded", "ignore", "region", "keyframe")},
        "origin": Origin(row["origin"]).name.lower(),
    }
