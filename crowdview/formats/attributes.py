"""Columns that a format has no field for travel among its free attributes, under these names."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

from crowdview.core.table import NO_TRACK
from crowdview.formats.values import MAX_NESTING, BadValue, flag, four_pixels, number, whole

DIFFICULT, CROWD = "difficult", "iscrowd"
"""Attributes that make a box ignored only among its own class."""
AREA = "area"
"""COCO's area of the object, which need not be that of its box."""


def _share(value: Any, what: str) -> float:
    result = number(value, what, limit=1)
    return result if result >= 0 else math.nan


def _box(value: Any, what: str) -> list[float]:
    listed = value.strip("[]").split(",") if isinstance(value, str) else value
    return four_pixels(listed, what)


_COLUMNS: dict[str, tuple[str, Callable[[Any, str], Any]]] = {
    "score": ("score", number),
    "track_id": ("track", lambda value, what: max(whole(value, what), NO_TRACK)),
    "ignore": ("ignore", flag),
    "ignore_region": ("region", flag),
    "occluded": ("occluded", flag),
    "visibility": ("visibility", _share),
    "visible_box": ("visible_box", _box),
    "keyframe": ("keyframe", flag),
}


def unpack(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Split a box's free attributes into table columns, with the rest under "attributes".

    A value that does not fit its column, such as visibility "poor", stays an attribute.
    """
    columns: dict[str, Any] = {}
    rest: dict[str, Any] = {}
    for key, value in attributes.items():
        _check_nesting(value)
        try:
            if key in _COLUMNS:
                column, parse = _COLUMNS[key]
                columns[column] = parse(value, key)
            elif key not in (CROWD, DIFFICULT):
                rest[key] = value
            elif flag(value, key):
                rest[key] = True
        except BadValue:
            if value is not None:
                rest[key] = value
    if columns.get("region"):
        columns["ignore"] = True
    if columns.get("ignore"):
        # These only repeat `ignore` for other tools.
        rest = {key: value for key, value in rest.items() if key not in (CROWD, DIFFICULT)}
    return {**columns, "attributes": rest or None}


def pack(row: Mapping[str, Any], *native: str) -> dict[str, Any]:
    """The attributes to write for a row, less the keys that the format has its own field for."""
    packed = dict(row["attributes"] or {})
    is_set = {
        "score": not math.isnan(row["score"]),
        "track": row["track"] != NO_TRACK,
        "visibility": not math.isnan(row["visibility"]),
        "visible_box": not math.isnan(row["visible_box"][0]),
        "keyframe": not row["keyframe"],
    }
    for key, (column, _) in _COLUMNS.items():
        if is_set.get(column, row[column]):
            packed[key] = row[column]
    return {key: value for key, value in packed.items() if key != AREA and key not in native}


def is_marked(row: Mapping[str, Any], key: str) -> bool:
    """Whether to set the format's own switch, `difficult` or `iscrowd`."""
    return bool(row["ignore"]) or (row["attributes"] or {}).get(key) is True


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _check_nesting(value: Any, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_NESTING:
            raise BadValue(f"an attribute is nested past the limit of {MAX_NESTING} levels")
        for item in value.values() if isinstance(value, dict) else value:
            _check_nesting(item, depth + 1)
    elif isinstance(value, float):
        number(value, "an attribute")
