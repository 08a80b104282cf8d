"""A run as one table: a row for each detection, with its type, block scores and part boxes."""

import csv
from collections.abc import Iterator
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
    """The first has no rows, so that an empty run has its columns too."""
    yield _columns(0, run.detector.empty(), run.detector.layout)
    for frame in run.frames().tolist():
        if found := run.hypotheses(frame):
            yield _columns(frame, found, run.detector.layout)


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
    table |= {f"detector {each.label}": found.type_scores[:, each] for each in PartType}
    if found.has("block_scores"):
        table |= {f"block {n}": found.block_scores[:, i] for i, n in enumerate(layout.block_names)}
    for part, role in enumerate(layout.part_roles):
        table |= {f"{role} {side}": found.part_boxes[:, part, i] for i, side in enumerate(_SIDES)}
    return {name.replace(" ", "_").replace("-", "_"): column for name, column in table.items()}
