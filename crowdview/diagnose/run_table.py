"""A run as one table: a row for each detection, with its type, scores and parts."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdview.core.detections import Detections
from crowdview.core.files import atomic_output
from crowdview.core.parts import TYPE_KEYS, PartType
from crowdview.detectors.layout import Layout
from crowdview.pipeline.runs import DetectedRun

Table = dict[str, NDArray[Any]]

_SIDES = ("x", "y", "width", "height")
_KEYS = np.array(TYPE_KEYS)


def run_table(run: DetectedRun) -> Table:
    """A run's detections as one array for each column, as `pandas.DataFrame` takes them."""
    pieces = list(_pieces(run))
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def write_run_table(run: DetectedRun, path: Path | str, *, replace: bool = False) -> None:
    """Write the columns of `run_table` as CSV."""
    with (
        atomic_output(Path(path), replace=replace) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file)
        for number, piece in enumerate(_pieces(run)):
            if number == 0:
                writer.writerow(piece)
            writer.writerows(zip(*map(_cells, piece.values()), strict=True))


def _cells(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind == "f":
        return [f"{value:.7g}" if value == value else "" for value in column.tolist()]
    return column.tolist()


def _pieces(run: DetectedRun) -> Iterator[Table]:
    """A table for each frame, all with the same columns. One that a frame lacks is NaN.

    The first has no rows, so that an empty run has its columns too.
    """
    layout = run.detector.layout
    results = ((frame, run.hypotheses(frame)) for frame in run.frames().tolist())
    tables = (_columns(frame, found, layout) for frame, found in results if found)
    first = list(islice(tables, 1))
    header = _columns(0, run.detector.empty(), layout)
    header |= {name: column[:0] for table in first for name, column in table.items()}
    for table in chain([header], first, tables):
        missing = np.full(len(table["id"]), np.nan)
        yield {name: table.get(name, missing) for name in header}


def _columns(frame: int, found: Detections, layout: Layout | None) -> Table:
    return {
        "frame": np.full(len(found), frame),
        "id": found.id,
        "track": found.track,
        "detector": _KEYS[found.part_type],
        **dict(zip(_SIDES, found.box.T, strict=True)),
        "score": found.score,
        "filled": found.filled,
        **(_part_columns(found, layout) if layout else {}),
        **{name: column for name, column in found.extra.items() if column.ndim == 1},
    }


def _part_columns(found: Detections, layout: Layout) -> Table:
    table: Table = {"mirrored": found.mirrored} if found.has("mirrored") else {}
    if found.has("type_scores"):
        table |= {f"detector {each.label}": found.type_scores[:, each] for each in PartType}
    if found.has("block_scores"):
        table |= {f"block {n}": found.block_scores[:, i] for i, n in enumerate(layout.block_names)}
    for part, role in enumerate(layout.part_roles if found.has("part_boxes") else ()):
        table |= {f"{role} {side}": found.part_boxes[:, part, i] for i, side in enumerate(_SIDES)}
    if found.has("visible_box"):
        table |= {f"visible {side}": found.visible_box[:, i] for i, side in enumerate(_SIDES)}
    for part, role in enumerate(layout.part_roles if found.has("visibility") else ()):
        table[f"{role} visibility"] = found.visibility[:, part]
    return {name.replace(" ", "_").replace("-", "_"): column for name, column in table.items()}
