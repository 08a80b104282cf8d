"""People's appearances in a project file. They can be made again, and do not count as work."""

from typing import Any

from numpy.typing import NDArray

from crowdview.project.packing import Named, join, pack_columns, split, unpack_columns
from crowdview.project.store import ProjectStore

_PREFIX = "appearance/"


class StoredAppearances:
    """Batches of rows, made by the model and code, and on the footage, that `maker` stands for."""

    def __init__(self, store: ProjectStore, maker: str) -> None:
        self._store, self._kind = store, _PREFIX + maker

    def read(self) -> list[dict[str, NDArray[Any]]]:
        with self._store.decoding():
            return [unpack_columns(*split(data)) for data in self._store.read(self._kind).values()]

    def add(self, columns: Named) -> None:
        """Store a batch if the file can be written, and erase those of any other maker."""
        with self._store.lock:
            key = max(self._store.keys(self._kind), default=0) + 1
            stale = {name: None for name in self._store.deletions(_PREFIX) if name[0] != self._kind}
            self._store.write_if_possible(
                {**stale, (self._kind, key): join(*pack_columns(columns))}
            )
