"""The runs that a project holds."""

import json
from collections.abc import Iterator
from typing import Any

from crowdview.core.labels import Labels
from crowdview.project.packing import to_bytes
from crowdview.project.runs import StoredDetection, StoredImport, StoredRun, run_prefix
from crowdview.project.store import Store
from crowdview.project.stored_truth import imported_entries
from crowdview.project.truth import Truth

_ERASED_AT_ONCE = 64


class RunList:
    """Oldest first. Any thread may use it. Long work is done in small writes, between edits."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._runs: dict[int, StoredRun] = {}
        with store.decoding():
            for number, data in store.read("run").items():
                self._runs[number] = self._run(number, json.loads(data))

    def __iter__(self) -> Iterator[StoredRun]:
        return iter(list(self._runs.values()))

    def __len__(self) -> int:
        return len(self._runs)

    def start(self, name: str, settings: dict[str, Any]) -> StoredDetection:
        """An empty run. `settings` is any JSON that decides its result."""
        run = self._list(self._new_number(), {"name": name, "settings": settings})
        assert isinstance(run, StoredDetection)
        return run

    def add_imported(self, name: str, labels: Labels) -> StoredRun:
        number = self._new_number()
        for entry, data in imported_entries(run_prefix(number), Truth.of(labels)).items():
            self._store.write({entry: data}, durable=False)
        return self._list(number, {"name": name})

    def rename(self, run: StoredRun, name: str) -> None:
        settings = {"settings": run.settings} if isinstance(run, StoredDetection) else {}
        self._store.write({("run", run.id): to_bytes({"name": name} | settings)})
        run.name = name

    def remove(self, run: StoredRun) -> None:
        """For good: runs are outside the undo history."""
        self._runs.pop(run.id, None)
        self._store.write({("run", run.id): None})
        names = list(self._store.erasure(run_prefix(run.id)))
        for start in range(0, len(names), _ERASED_AT_ONCE):
            self._store.write(dict.fromkeys(names[start : start + _ERASED_AT_ONCE]), durable=False)

    def _new_number(self) -> int:
        """Never used before, so that a run cannot inherit what a crash left of another."""
        with self._store.lock:
            number = (self._store.json("last-run") if self._store.keys("last-run") else 0) + 1
            self._store.hold({("last-run", 0): to_bytes(number)})
            return number

    def _list(self, number: int, described: dict[str, Any]) -> StoredRun:
        data = to_bytes(described)
        self._store.write({("run", number): data}, durable=False)
        self._runs[number] = self._run(number, json.loads(data))
        return self._runs[number]

    def _run(self, number: int, described: dict[str, Any]) -> StoredRun:
        if "settings" in described:
            return StoredDetection(self._store, number, described["name"], described["settings"])
        return StoredImport(self._store, number, described["name"])
