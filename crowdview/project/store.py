"""A project's entries: those in its file, under those that could not be written yet."""

import json
import secrets
import struct
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from crowdview.core.errors import CrowdviewError
from crowdview.project.database import Database, Entries
from crowdview.project.files import SUFFIX, WriteLock, check_identity, damaged, remove

_KEYS_AT_ONCE = 32
"""Few, since an edit has to wait for one such read."""
_BATCH_SECONDS, _BATCH_ENTRIES, _BATCH_BYTES = 1.0, 256, 2_000_000
"""A transaction waits for the disk, so small writes share one. An edit may wait for it in turn."""


def unnamed_folder() -> Path:
    return platformdirs.user_data_path("crowdview") / "unnamed"


class ProjectStore:
    """A project's entries: bytes, by kind and key. Threads may share it.

    A write never fails: it stays in memory, and `problem` says why.
    """

    def __init__(self, database: Database | None = None) -> None:
        self.problem: str | None = None
        self.on_problem: Callable[[str], None] = lambda _: None
        self.lock = threading.RLock()
        """Keeps writers out. It is taken before `access`, never after."""
        self.access = threading.RLock()
        """Keeps readers out too, but only briefly: they go on while a copy is made."""
        self._database = database
        self._pending: dict[tuple[str, int], bytes | None] = {}
        self._batch_due: float | None = None
        """When the batched entries among the pending ones are to be written, if there are any."""
        self._closed = False

    @classmethod
    def open(cls, path: Path, *, read_only: bool) -> "ProjectStore":
        if read_only:
            return cls(Database(path, None))
        check_identity(path)
        lock = WriteLock(path)
        try:
            # In a read-only folder it opens all the same, and the first write is the problem.
            with suppress(OSError):
                lock.take()
            return cls(Database(path, lock))
        except BaseException:
            lock.close()
            raise

    @property
    def path(self) -> Path | None:
        return self._database.path if self._database else None

    @property
    def is_named(self) -> bool:
        return self.path is not None and self.path.resolve().parent != unnamed_folder().resolve()

    def keys(self, kind: str) -> list[int]:
        return sorted(key for _, key in self._names(kind, kind))

    def deletions(self, prefix: str) -> Entries:
        """The entries that, when written, delete every kind that starts with `prefix`."""
        return dict.fromkeys(self._names(prefix, prefix + "~"))

    def read(self, kind: str, keys: Iterable[int] | None = None) -> dict[int, bytes]:
        """The entries of a kind, in the order of `keys`. Keys that have none are left out."""
        wanted, found = list(self.keys(kind) if keys is None else keys), {}
        for start in range(0, len(wanted), _KEYS_AT_ONCE):
            some = wanted[start : start + _KEYS_AT_ONCE]
            with self.access:
                saved = self._database.read(kind, some) if self._database else {}
                for key in some:
                    if (data := self._pending.get((kind, key), saved.get(key))) is not None:
                        found[key] = data
        return found

    def json(self, kind: str, key: int = 0) -> Any:
        with self.decoding():
            return json.loads(self.read(kind, [key])[key])

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Report an entry that is missing or makes no sense as a damaged file."""
        try:
            yield
        except (LookupError, ValueError, TypeError, struct.error, zlib.error) as error:
            raise damaged(self.path) from error

    def hold(self, entries: Entries) -> None:
        """Keep entries in memory, to be saved with the next write."""
        with self.lock, self.access:
            if self._closed:
                raise CrowdviewError("This project has been closed.")
            self._pending.update(entries)

    def write(self, entries: Entries) -> None:
        """Save these entries and all that are still unsaved, in one transaction."""
        with self.lock:
            self.hold(entries)
            had_problem = self.problem is not None
            try:
                self._commit()
                return
            except CrowdviewError as error:
                self.problem = problem = (
                    f"{error} Your changes are not saved, but are kept while this project is "
                    "open. Put that right and save again, or save it somewhere else."
                )
        if not had_problem:
            self.on_problem(problem)

    def write_batched(self, entries: Entries) -> None:
        """Save with the next write or `flush`, or once the batch is large or a second old."""
        with self.lock:
            self.hold(entries)
            self._batch_due = self._batch_due or time.monotonic() + _BATCH_SECONDS
            if (
                time.monotonic() >= self._batch_due
                or len(self._pending) >= _BATCH_ENTRIES
                or sum(len(data or b"") for data in self._pending.values()) >= _BATCH_BYTES
            ):
                self.flush()

    def flush(self) -> None:
        """Write what is batched. After a problem it waits for an edit or `save` to try again."""
        with self.lock:
            if self._batch_due and not (self.problem or self._closed):
                self.write({})

    def write_if_possible(self, entries: Entries) -> None:
        """Save entries that are worth neither a warning nor a new file, or else hold them."""
        with self.lock:
            self.hold(entries)
            if self._database and not self.problem:
                with suppress(CrowdviewError):
                    self._commit()

    def save(self) -> None:
        with self.lock:
            if self._pending:
                self._commit()

    def save_as(self, path: Path, entries: Entries, *, replace: bool) -> None:
        """Go on in a new file. An unnamed project's old one is removed."""
        with self.lock:
            old, was_named = self._database, self.is_named
            everything = {**self._pending, **entries}
            new = Database.create(path, old, self.access, everything, replace=replace)
            with self.access:
                self._database = new
                self._pending, self._batch_due, self.problem = {}, None, None
            if old:
                old.close()
                if not was_named:
                    with suppress(CrowdviewError):
                        remove(old.path)

    def close(self) -> None:
        with self.lock, self.access:
            if self._database and not self._closed:
                self._database.close()
            self._closed = True

    def _commit(self) -> None:
        if self._database:
            with self.access:
                self._database.write(self._pending)
                self._pending, self._batch_due, self.problem = {}, None, None
        else:
            with suppress(OSError):
                unnamed_folder().mkdir(0o700, parents=True, exist_ok=True)
            self.save_as(unnamed_folder() / f"{secrets.token_hex(8)}{SUFFIX}", {}, replace=False)

    def _names(self, first_kind: str, last_kind: str) -> set[tuple[str, int]]:
        with self.access:
            names = set(self._database.names(first_kind, last_kind) if self._database else ())
            for name, data in self._pending.items():
                if first_kind <= name[0] <= last_kind:
                    (names.discard if data is None else names.add)(name)
            return names
