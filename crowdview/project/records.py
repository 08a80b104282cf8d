"""Notes, zones, flags and the like: JSON values by kind, outside the undo history."""

import json
from typing import Any

from crowdview.project.packing import to_bytes
from crowdview.project.store import Store


class Records:
    """Of one kind. Any thread may use it, and each change is durable when it returns."""

    def __init__(self, store: Store, kind: str) -> None:
        self._store, self._kind = store, f"record/{kind}"

    def all(self) -> dict[int, Any]:
        """By rising id."""
        with self._store.decoding():
            return {key: json.loads(data) for key, data in self._store.read(self._kind).items()}

    def add(self, value: Any) -> int:
        with self._store.lock:
            key = max(self._store.keys(self._kind), default=0) + 1
            self.put(key, value)
            return key

    def put(self, key: int, value: Any) -> None:
        self._store.write({(self._kind, int(key)): to_bytes(value)})

    def remove(self, key: int) -> None:
        self._store.write({(self._kind, int(key)): None})
