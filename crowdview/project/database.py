"""One SQLite file of checksummed entries, each under a kind and a whole-number key.

It has one connection and a rollback journal. SQLite's WAL mode is not safe on a network share.
"""

import os
import secrets
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from crowdview.core.errors import CrowdviewError
from crowdview.project.files import (
    APPLICATION_ID,
    FORMAT_VERSION,
    WriteLock,
    check_identity,
    check_version,
    connect,
    damaged,
    may_be_locked,
    new_file,
)

Entries = Mapping[tuple[str, int], bytes | None]
"""None deletes an entry."""

_SCHEMA = f"""
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE entries (
        kind TEXT NOT NULL, key INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (kind, key)
    );
    CREATE TABLE stamp (stamp INTEGER NOT NULL);
    INSERT INTO stamp VALUES (0);
"""
_LEAVE_WAL_MODE = "PRAGMA journal_mode = DELETE"
"""WAL mode stays set in a file. Any other file is not changed by this."""
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
_FULL_CHECK_BYTES = 500_000_000
"""A larger file would take too long to open. Its entries are checked as they are read."""


class Database:
    """An open project file, for one thread at a time.

    With no lock it is read-only, and sees the file as it was when opened.
    """

    def __init__(self, path: Path, lock: WriteLock | None) -> None:
        self.path, self._lock = path, lock
        self._is_writing = False
        check_identity(path)
        with self._reading():
            self._identity = path.stat()
            # Even a reader needs the right to write, to roll back what a crash left half done.
            self._connection = connect(path)
        try:
            if not lock:
                self._query("BEGIN")
            check_version(path, self._query("PRAGMA user_version")[0][0])
            if not lock and may_be_locked(path):
                self._read_from_copy()
            checked = self._identity.st_size < _FULL_CHECK_BYTES
            stamps = self._query("SELECT stamp FROM stamp")
            if len(stamps) != 1 or (checked and self._query("PRAGMA quick_check") != [("ok",)]):
                raise damaged(path)
            self._stamp = stamps[0][0]
            if lock:
                with suppress(sqlite3.Error):
                    self._connection.execute(_LEAVE_WAL_MODE)
        except BaseException:
            self._connection.close()
            raise

    @classmethod
    def create(
        cls,
        path: Path,
        source: "Database | None",
        turn: AbstractContextManager[object],
        entries: Entries,
        *,
        replace: bool,
    ) -> "Database":
        """A copy of `source` with these entries in it, which appears whole or not at all.

        `source` is read a little at a time, holding `turn`, so that others can read it meanwhile.
        """
        # Saving again under the name of a file that was deleted needs the lock on that name.
        inherited = source._lock if source and source.path.resolve() == path.resolve() else None
        lock = inherited or WriteLock(path)
        try:
            with new_file(lock, replace=replace) as scratch:
                _fill(scratch, source._rows(turn) if source else (), entries)
            created = cls(path, lock)
        except BaseException as error:
            if not inherited:
                lock.close()
            if isinstance(error, sqlite3.Error):
                raise CrowdviewError(f"Cannot write {path}: {error}.") from error
            raise
        if source and inherited:
            source._lock = None
        return created

    def read(self, kind: str, keys: list[int]) -> dict[int, bytes]:
        marks = ", ".join("?" * len(keys))
        query = f"SELECT key, checksum, data FROM entries WHERE kind = ? AND key IN ({marks})"
        found = {}
        for key, checksum, data in self._query(query, kind, *keys):
            if not isinstance(data, bytes) or checksum != _checksum(kind, key, data):
                raise damaged(self.path)
            found[key] = data
        return found

    def names(self, first_kind: str, last_kind: str) -> list[tuple[str, int]]:
        query = "SELECT kind, key FROM entries WHERE kind BETWEEN ? AND ?"
        return self._query(query, first_kind, last_kind)

    def write(self, entries: Entries) -> None:
        """Write in one transaction, which is on the disk when this returns."""
        if not self._lock:
            raise CrowdviewError(f"{self.path} was opened read-only.")
        try:
            if not self._is_in_place():
                raise CrowdviewError(f"{self.path} has been moved, replaced or deleted.")
            if not self._is_writing:
                self._start_writing(self._lock)
            stamp = secrets.randbits(62)
            with self._connection as transaction:
                transaction.execute("BEGIN IMMEDIATE")
                query = "UPDATE stamp SET stamp = ? WHERE stamp = ?"
                if not transaction.execute(query, (stamp, self._stamp)).rowcount:
                    raise CrowdviewError(f"{self.path} has been changed from somewhere else.")
                _put(transaction, entries)
        except (OSError, sqlite3.Error) as error:
            self._is_writing = False
            cause = getattr(error, "strerror", error)
            raise CrowdviewError(f"Cannot write {self.path}: {cause}.") from error
        self._stamp = stamp

    def close(self) -> None:
        self._connection.close()
        if self._lock:
            self._lock.close()

    def _rows(self, turn: AbstractContextManager[object]) -> Iterator[Any]:
        query, last = "SELECT rowid, * FROM entries WHERE rowid > ? ORDER BY rowid LIMIT 16", 0
        while True:
            with turn:
                rows = self._query(query, last)
            if not rows:
                return
            last = rows[-1][0]
            yield from (row[1:] for row in rows)

    def _is_in_place(self) -> bool:
        try:
            return os.path.samestat(self.path.stat(), self._identity)
        except OSError:
            return False

    def _read_from_copy(self) -> None:
        """A reader keeps the writer waiting, so it moves to a temporary copy and lets go."""
        with self._reading(), closing(self._connection) as original:
            self._connection = sqlite3.connect("", check_same_thread=False)
            original.backup(self._connection)

    def _start_writing(self, lock: WriteLock) -> None:
        """Left until now, so that a project which is only looked at stays as it is."""
        lock.take()
        # SQLite opens a protected file read-only, and would not notice a change of permissions.
        earlier, self._connection = self._connection, connect(self.path)
        earlier.close()
        # EXTRA also syncs the journal's removal, which is what commits.
        self._connection.executescript(f"{_LEAVE_WAL_MODE}; PRAGMA synchronous = EXTRA")
        self._is_writing = True

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._reading():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise CrowdviewError(f"{self.path} has been closed.") from error
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
            if isinstance(error, OSError) or not name.startswith(_DAMAGE):
                raise CrowdviewError(f"Cannot read {self.path}: {error}.") from error
            raise damaged(self.path) from error


def _checksum(kind: str, key: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{kind} {key}".encode()))


def _fill(path: Path, rows: Iterable[Any], entries: Entries) -> None:
    """Make a database of these rows, as `entries` change them."""
    path.touch()  # SQLite would never let the group write, whatever the umask.
    with closing(connect(path)) as connection:
        connection.executescript(f"PRAGMA journal_mode = OFF; BEGIN; {_SCHEMA}")
        connection.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", rows)
        _put(connection, entries)
        connection.execute("COMMIT")


def _put(connection: sqlite3.Connection, entries: Entries) -> None:
    gone = (name for name, data in entries.items() if data is None)
    connection.executemany("DELETE FROM entries WHERE kind = ? AND key = ?", gone)
    connection.executemany(
        "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)",
        ((*name, _checksum(*name, d), d) for name, d in entries.items() if d is not None),
    )
