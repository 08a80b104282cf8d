"""The runs in a project file: detected by crowdview, or imported from a file."""

import json
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdview.core.arrays import Ints
from crowdview.core.detections import Detections
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable, Origin
from crowdview.project.blocks import joined
from crowdview.project.database import Entries
from crowdview.project.packing import join, pack_columns, split, to_bytes, unpack_columns
from crowdview.project.store import ProjectStore
from crowdview.project.stored_truth import imported_entries, load_truth
from crowdview.project.truth import Truth

_IN_TABLES = ("id", "box", "score", "track", "detector")
"""Kept apart from the other columns, so that a whole run's boxes are quick to read."""
_COSTLY_FRAMES = 1000


class StoredRun:
    """A run in a project file. Any thread may use it. It keeps nothing in memory.

    A detected run is written frame by frame with `put`. An imported one is written whole, like
    truth, and has only `labels`.
    """

    def __init__(
        self, store: ProjectStore, number: int, name: str, recipe: dict[str, Any] | None
    ) -> None:
        self.id, self.name = number, name
        self.recipe = recipe
        """The JSON that says how it was detected. None for an imported run."""
        self.footage: str = dict(recipe or {}).get("footage", "")
        """The fingerprint of its footage. Empty means the project's own."""
        self.is_removed = False
        self._store, self._prefix = store, run_prefix(number)

    @property
    def is_imported(self) -> bool:
        return self.recipe is None

    def is_of_other_footage(self, fingerprint: str) -> bool:
        """Whether it was made on footage other than that with this fingerprint."""
        return self.footage not in ("", fingerprint)

    def to_json(self) -> dict[str, Any]:
        described = {"name": self.name, "footage": self.footage}
        return described if self.is_imported else {**described, "settings": self.recipe}

    @property
    def finished(self) -> bool:
        """Whether every result is final. A frame may have a provisional one before that."""
        return bool(self._store.keys(f"{self._prefix}finished"))

    def finish(self) -> None:
        """Mark every result as final."""
        self._write({(f"{self._prefix}finished", 0): to_bytes(True)})
        self._store.flush()

    def put(self, frame: int, detections: Detections) -> None:
        """Store a frame's result, in place of any earlier one."""
        columns = detections.columns()
        main = {name: columns.pop(name) for name in _IN_TABLES if name in columns}
        entries = {
            (f"{self._prefix}frames", int(frame)): join(*pack_columns(main)),
            (f"{self._prefix}extras", int(frame)): zlib.compress(join(*pack_columns(columns)), 1),
        }
        self._write(entries)

    def columns(self, frame: int) -> dict[str, NDArray[Any]] | None:
        """The columns that were put, by name. None if the frame is not analysed."""
        with self._store.access:
            main, rest = (self._store.read(self._prefix + k, [frame]) for k in ("frames", "extras"))
        if not main:
            return None
        with self._store.decoding():
            parts = split(main[frame]), split(zlib.decompress(rest[frame]))
            return unpack_columns(*parts[0]) | unpack_columns(*parts[1])

    def analysed(self) -> Ints:
        """The sorted frames that have a result, even an empty one."""
        return np.array(self._store.keys(f"{self._prefix}frames"), np.int64)

    def labels(self, frames: ArrayLike | None = None) -> Labels:
        """Read its boxes from the file. For a detected run, `frames` limits them to those."""
        if self.is_imported:
            return load_truth(self._store, self._prefix).labels()
        wanted = None if frames is None else np.unique(np.asarray(frames, np.int64)).tolist()
        found = self._store.read(f"{self._prefix}frames", wanted)
        with self._store.decoding():
            parts = ((frame, *split(data)) for frame, data in found.items())
            alike = groupby(parts, key=lambda part: part[1])
            boxes = joined(_table(layout, list(group)) for layout, group in alike)
        return Labels(boxes, covered=np.array(list(found), np.int64))

    def _write(self, entries: Entries) -> None:
        with self._store.lock:
            # A result may still arrive for a run that has been removed.
            if not self.is_removed:
                self._store.write_batched(entries)


def as_truth(detections: Labels, cutoff: float = -np.inf) -> Labels:
    """Turn the detections that reach the cut-off into truth, marked as adopted."""
    kept = detections.boxes.take(~(detections.boxes.score < cutoff))
    boxes = replace(
        kept,
        id=np.arange(1, len(kept) + 1),
        score=np.full(len(kept), np.nan),
        origin=np.full(len(kept), Origin.ADOPTED, np.uint8),
    )
    return replace(detections, boxes=boxes)


def unique_name(wanted: str, taken: Container[str]) -> str:
    """The name for a run, numbered if it is taken."""
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted} ({number})" if wanted[-1:].isdigit() else f"{wanted} {number}"
    return name


def run_prefix(number: int) -> str:
    return f"run/{number}/"


def _table(layout: Any, parts: list[tuple[Any, ...]]) -> BoxTable:
    """From the frame, layout and rows of frames that share a layout."""
    frames, _, rows = zip(*parts, strict=True)
    data = b"".join(rows)
    columns = unpack_columns(layout, data)
    counts = np.array([len(own) for own in rows]) * len(columns["id"]) // max(len(data), 1)
    return Detections.build(**columns).as_labels(np.repeat(frames, counts))


class RunList:
    """A project's runs, oldest first. Any thread may use it.

    Long work is done in small writes, between edits.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._runs: dict[int, StoredRun] = {}
        with store.decoding():
            for number, data in store.read("run").items():
                self._runs[number] = self._run(number, json.loads(data))
            self._unlisted = set(range(1, self._last_number() + 1)) - set(self._runs)
            """Numbers under which a killed process may have left entries."""

    def __iter__(self) -> Iterator[StoredRun]:
        return iter(list(self._runs.values()))

    def __len__(self) -> int:
        return len(self._runs)

    def costly(self) -> list[StoredRun]:
        """The detected runs that are finished, or far enough along to be worth keeping."""
        detected = (run for run in self if not run.is_imported)
        return [run for run in detected if run.finished or len(run.analysed()) >= _COSTLY_FRAMES]

    def start(self, name: str, recipe: dict[str, Any]) -> StoredRun:
        """An empty run, listed at once. `recipe` is any JSON that decides its result."""
        with self.adding(name, recipe) as run:
            return run

    @contextmanager
    def adding(self, name: str, recipe: dict[str, Any]) -> Iterator[StoredRun]:
        """A run to fill. It is listed only if the block succeeds, so a kill leaves no run."""
        run = StoredRun(self._store, self._new_number(), name, json.loads(to_bytes(recipe)))
        try:
            yield run
        except BaseException:
            self.remove(run)
            raise
        self._list(run)

    def add_imported(self, name: str, labels: Labels) -> StoredRun:
        """Store detections from a file as a run."""
        run = StoredRun(self._store, self._new_number(), name, None)
        for entry, data in imported_entries(run_prefix(run.id), Truth.of(labels)).items():
            self._store.write_batched({entry: data})
        self._list(run)
        return run

    def rename(self, run: StoredRun, name: str) -> None:
        run.name = name
        self._store.write({("run", run.id): to_bytes(run.to_json())})

    def tie_to_footage(self, fingerprint: str) -> None:
        """Note the footage of the runs that name none. It is saved with the next write."""
        for run in self:
            if not run.footage:
                run.footage = fingerprint
                self._store.hold({("run", run.id): to_bytes(run.to_json())})

    def remove(self, run: StoredRun) -> None:
        """Delete a run for good: runs are outside the undo history."""
        with self._store.lock:
            run.is_removed = True
            if self._runs.pop(run.id, None):
                self._store.write({("run", run.id): None})
        self._erase(run.id)

    def _erase(self, number: int) -> None:
        for name in self._store.deletions(run_prefix(number)):
            self._store.write_batched({name: None})

    def _last_number(self) -> int:
        return int(self._store.json("last-run")) if self._store.keys("last-run") else 0

    def _new_number(self) -> int:
        """Never used before, so that a run cannot inherit what a crash left of another."""
        with self._store.lock:
            unlisted, self._unlisted = self._unlisted, set()
            number = self._last_number() + 1
            self._store.hold({("last-run", 0): to_bytes(number)})
        for abandoned in unlisted:
            self._erase(abandoned)
        return number

    def _list(self, run: StoredRun) -> None:
        self._store.write({("run", run.id): to_bytes(run.to_json())})
        self._runs[run.id] = run

    def _run(self, number: int, described: dict[str, Any]) -> StoredRun:
        run = StoredRun(self._store, number, described["name"], described.get("settings"))
        run.footage = described.get("footage", run.footage)
        return run
