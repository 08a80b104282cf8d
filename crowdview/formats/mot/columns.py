"""The columns of a MOT file: their order, their names in a header, and what they may hold."""

import re

import numpy as np

from crowdview.core.arrays import Flags, Floats
from crowdview.formats.delimited import Rows
from crowdview.formats.limits import MAX_FRAME, MAX_ID, MAX_PIXELS
from crowdview.formats.values import BadValue, frame_number, located, pixels, whole

MOT17_CLASSES = {
    1: "pedestrian",
    2: "person on vehicle",
    3: "car",
    4: "bicycle",
    5: "motorbike",
    6: "non motorized vehicle",
    7: "static person",
    8: "distractor",
    9: "occluder",
    10: "occluder on the ground",
    11: "occluder full",
    12: "reflection",
    13: "crowd",
}

_ORDER = ("frame", "id", "left", "top", "width", "height", "score", "class", "visibility")
_HEADINGS = {
    "frame": "frame frameid framenumber frameno frameindex frameidx",
    "id": "id track trackid objectid objid targetid personid identity",
    "left": "left x x1 xmin xtl",
    "top": "top y y1 ymin ytl",
    "width": "width w",
    "height": "height h",
    "right": "right x2 xmax xbr",
    "bottom": "bottom y2 ymax ybr",
    "centre x": "xc cx xcenter centerx xcentre centrex",
    "centre y": "yc cy ycenter centery ycentre centrey",
    "score": "score conf confidence flag mark consider notignored",
    "class": "class classid classname cls category categoryid label type",
    "visibility": "visibility vis visibilityratio",
}


_KNOWN_HEADINGS = set(" ".join(_HEADINGS.values()).split())


def read_columns(rows: Rows, notes: list[str]) -> dict[str, Floats]:
    """Checked columns, under the names of `_ORDER`. The first six are always there."""
    rows = _without_remarks(rows, notes)
    table = rows.table()
    columns = _by_heading(rows.header, table) or _by_position(rows, table)
    columns.setdefault("id", np.full(len(table), -1.0))
    frame, track = columns["frame"], columns["id"]
    label = columns.get("class", track)
    faulty = _not_whole(frame, MAX_FRAME) | (frame < 0)
    faulty |= _not_whole(track, MAX_ID) | _not_whole(label, MAX_ID)
    for name in _ORDER[2:6]:
        faulty |= np.abs(columns[name]) > MAX_PIXELS
    if faulty.any():
        row = int(faulty.argmax())
        with located(rows.path, rows.place(row)):
            frame_number(frame[row].item())
            whole(track[row].item(), "the id")
            whole(label[row].item(), "the class")
            for name in _ORDER[2:6]:
                pixels(columns[name][row].item(), f"the box's {name}")
    return columns


def _word(heading: str) -> str:
    letters = re.sub(r"\(.*\)|\[.*\]|[^a-z0-9]", "", heading[:80].lower())
    return re.sub(r"^(?:bbox|box|bb)", "", letters)


def _without_remarks(rows: Rows, notes: list[str]) -> Rows:
    """Drop the columns of text that someone added under headings of their own."""
    known = [_word(cell) in _KNOWN_HEADINGS for cell in rows.header]
    remarks = [position for position in rows.text_columns() if not known[position]]
    if sum(known) < 5 or not remarks:
        return rows
    notes += [f"Left out the column {rows.header[i][:40]!r}." for i in remarks if rows.header[i]]
    return rows.without(remarks)


def _not_whole(values: Floats, limit: int) -> Flags:
    return (values != np.floor(values)) | (np.abs(values) > limit)


def _by_position(rows: Rows, table: Floats) -> dict[str, Floats]:
    count = table.shape[1]
    with located(rows.path, rows.place(0)):
        if count < 6:
            raise BadValue(f"it has {count} columns, and MOT needs {', '.join(_ORDER[:6])}")
        if count > 10 and rows.separator == "," and not any("." in line for line in rows.lines):
            raise BadValue(f"it has {count} columns, so its commas may also mark decimals")
    # With ten columns, the last three are a position in the world.
    has_classes = count in (8, 9) and not _not_whole(table[:, 7], MAX_ID).any()
    return dict(zip(_ORDER[: 9 if has_classes else 7], table.T, strict=False))


def _by_heading(header: list[str], table: Floats) -> dict[str, Floats] | None:
    if len(header) != table.shape[1]:
        return None
    words = [_word(cell) for cell in header]
    columns = {}
    for name, spellings in _HEADINGS.items():
        # In order of preference: x and y after left and top are world coordinates.
        found = [words.index(word) for word in spellings.split() if word in words]
        if found:
            columns[name] = table[:, min(found, key=lambda i: (words[i] in ("x", "y"), i))]
    for start, size, end, centre in (
        ("left", "width", "right", "centre x"),
        ("top", "height", "bottom", "centre y"),
    ):
        if size not in columns and {start, end} <= columns.keys():
            columns[size] = columns[end] - columns[start]
        if start not in columns and {size, centre} <= columns.keys():
            columns[start] = columns[centre] - columns[size] / 2
    if not {"frame", *_ORDER[2:6]} <= columns.keys():
        return None
    # A heading that we do not know keeps the meaning of its position.
    for position, name in enumerate(_ORDER[: min(len(words), 9 if len(words) < 10 else 7)]):
        if words[position] not in _KNOWN_HEADINGS:
            columns.setdefault(name, table[:, position])
    return columns
