"""A project's entries: those in its file, under those that could not be written yet."""

import json
import secrets
import struct
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from crowdview.core.errors import CrowdviewError
from crowdview.project.database import Database, Entries
from crowdview.project.files import SUFFIX, Claim, check_identity, damaged, remove

_KEYS_AT_ONCE = 32
"""Few, since an edit has to wait for one such read."""


def unnamed_folder() -> Path:
    return platformdirs.user_data_path("crowdview") / "unnamed"


class Store:
    """Threads may share it. A write never fails: it stays in memory, and `problem` says why."""

    def __init__(self, database: Database | None = None) -> None:
        self.problem: str | None = None
        self.on_problem: Callable[[str], None] = lambda _: None
        self.lock = threading.RLock()
        """Keeps writers out. It is taken before `access`, never after."""
        self.access = threading.RLock()
        """Keeps readers out too, but only briefly: they go on while a copy is made."""
        self._database = database
        self._pending: dict[tuple[str, int], bytes | None] = {}
        self._closed = False

    @classmethod
    def open(cls, path: Path, *, read_only: bool) -> "Store":
        if read_only:
            return cls(Database(path, None))
        check_identity(path)
        claim = Claim(path)
        try:
            # In a read-only folder it opens all the same, and the first write is the problem.
            with suppress(OSError):
                claim.take()
            return cls(Database(path, claim))
        except BaseException:
            claim.close()
            raise

    @property
    def path(self) -> Path | None:
        return self._database.path if self._database else None

    @property
    def is_named(self) -> bool:
        return self.path is not None and self.path.resolve().parent != unnamed_folder().resolve()

    def keys(self, kind: str) -> list[int]:
        return sorted(key for _, key in self._names(kind, kind))

    def erasure(self, prefix: str) -> Entries:
        """What deletes every kind that starts with `prefix`."""
        return dict.fromkeys(self._names(prefix, prefix + "~"))

    def read(self, kind: str, keys: Iterable[int] | None = None) -> dict[int, bytes]:
        """In the order of `keys`. Those that have no entry are passed over."""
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
        """An entry that is missing or makes no sense means a damaged file."""
        try:
            yield
        except (LookupError, ValueError, TypeError, struct.error, zlib.error) as error:
            raise damaged(self.path) from error

    def hold(self, entries: Entries) -> None:
        """To go with the next write."""
        with self.lock, self.access:
            if self._closed:
                raise CrowdviewError("This project has been closed.")
            self._pending.update(entries)

    def write(self, entries: Entries, *, durable: bool = True) -> None:
        """Together with all that is still unsaved, in one transaction."""
        with self.lock:
            self.hold(entries)
            if self.problem and not durable:
                return
            had_problem = self.problem is not None
            try:
                self._flush(durable)
                return
            except CrowdviewError as error:
                self.problem = problem = (
                    f"{error} Your changes are not saved, but are kept while this project is "
                    "open. Put that right and save again, or save it somewhere else."
                )
        if not had_problem:
            self.on_problem(problem)

    def save(self) -> None:
        with self.lock:
            if self._pending:
                self._flush(durable=True)

    def save_as(self, path: Path, entries: Entries, *, replace: bool) -> None:
        """Go on in a new file. An unnamed project's old one is removed."""
        with self.lock:
            old, was_named = self._database, self.is_named
            everything = {**self._pending, **entries}
            new = Database.create(path, old, self.access, everything, replace=replace)
            with self.access:
                self._database, self._pending, self.problem = new, {}, None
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

    def _flush(self, durable: bool) -> None:
        if self._database:
            with self.access:
                self._database.write(self._pending, durable=durable)
                self._pending, self.problem = {}, None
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
