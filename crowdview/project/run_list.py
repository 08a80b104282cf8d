"""The runs that a project holds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from crowdview.core.labels import Labels
from crowdview.project.packing import to_bytes
from crowdview.project.runs import StoredRun, run_prefix
from crowdview.project.store import Store
from crowdview.project.stored_truth import imported_entries
from crowdview.project.truth import Truth

_COSTLY_FRAMES = 1000


class RunList:
    """Oldest first. Any thread may use it. Long work is done in small writes, between edits."""

    def __init__(self, store: Store) -> None:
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
        """For good: runs are outside the undo history."""
        with self._store.lock:
            run.is_removed = True
            if self._runs.pop(run.id, None):
                self._store.write({("run", run.id): None})
        self._erase(run.id)

    def _erase(self, number: int) -> None:
        for name in self._store.erasure(run_prefix(number)):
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
