"""A size-limited cache on disk, and the cache of scans that is built on it."""

import hashlib
import logging
import sqlite3
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from crowdview.core.arrays import Image
from crowdview.pipeline.recipe import code_identity

MAX_BYTES = 2_000_000_000
_DAMAGED = ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")
"""The statements never vary, so a plain error means a damaged schema."""
_CHECKSUM_BYTES = 4
_SCHEMA = """
    PRAGMA journal_mode = DELETE;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS {table} (key BLOB UNIQUE, value BLOB);
"""
_OLDEST_OTHER = "SELECT rowid FROM {table} WHERE substr(key, 1, ?) != ? ORDER BY rowid LIMIT 1"
_BYTES_USED = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


# Not WAL, since a home folder can be on a network share. What a power cut damages is made again.


class DiskCache:
    """A cache of limited size that drops its oldest entries. Threads and processes may share it.

    It only saves time, so detection goes on without it if it cannot be used. Each entry has a
    checksum, and one that fails it is dropped.
    """

    def __init__(self, table: str, max_bytes: int, path: Path | None = None) -> None:
        self._path = path or platformdirs.user_cache_path("crowdview") / f"{table}.sqlite"
        self._table, self._max_bytes = table, max_bytes
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._broken = False

    def __contains__(self, key: bytes) -> bool:
        """Quick, as it does not check the entry: `get` may still give None."""
        return bool(self._run("SELECT 1 FROM {table} WHERE key = ?", key))

    def get(self, key: bytes) -> bytes | None:
        """The value under this key, or None if there is none or it is damaged."""
        row = self._run("SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?", key)
        if not row:
            return None
        entry: bytes = row[0] or b""
        checksum, value = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if checksum == _checksum(key, value):
            return value
        self._run("DELETE FROM {table} WHERE key = ?", key)
        return None

    def put(self, key: bytes, value: bytes, family: bytes = b"") -> None:
        """Store a value, and drop the oldest entries if the cache is then too large.

        Entries whose keys start with `family` are not dropped. Otherwise a job larger than the
        cache would, when resumed, push out what it needs next.
        """
        family = family or key
        self._run(
            "INSERT OR REPLACE INTO {table} VALUES (?, ?)", key, _checksum(key, value) + value
        )
        while (used := self._run(_BYTES_USED)) and used[0] > self._max_bytes:
            oldest = self._run(_OLDEST_OTHER, len(family), family)
            if not oldest:
                self._run("DELETE FROM {table} WHERE key = ?", key)
                return
            self._run("DELETE FROM {table} WHERE rowid = ?", oldest[0])

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def _discard(self) -> None:
        """So that the next run starts a new store."""
        if self._database:
            self._database.close()  # Windows does not remove an open file.
        with suppress(OSError):
            for suffix in ("", "-journal", "-wal", "-shm"):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def _run(self, statement: str, *values: bytes | int) -> Any:
        with self._lock:
            if self._broken:
                return None
            try:
                if self._database is None:
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    self._database = sqlite3.connect(
                        self._path, isolation_level=None, check_same_thread=False
                    )
                    self._database.executescript(_SCHEMA.format(table=self._table))
                statement = statement.format(table=self._table)
                return self._database.execute(statement, values).fetchone()
            except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
                self._broken = True
                if _is_damage(error):
                    self._discard()
                _warn_once(
                    f"Results will not be kept for reuse, as {self._path} cannot be used: {error}."
                )
                return None


def _checksum(key: bytes, value: bytes) -> bytes:
    """Covers the key too, since a damaged index can lead to another key's entry."""
    return zlib.crc32(value, zlib.crc32(key)).to_bytes(_CHECKSUM_BYTES)


def _is_damage(error: Exception) -> bool:
    # SQLite's message quotes a damaged schema, which need not be valid text.
    garbled = isinstance(error, UnicodeDecodeError)
    return garbled or getattr(error, "sqlite_errorname", "").startswith(_DAMAGED)


@cache
def _warn_once(message: str) -> None:
    """Each recording of an archive opens the stores anew."""
    logging.getLogger(__name__).warning(message)


class ScanCache(DiskCache):
    """Detectors' raw output, so that deciding again with other settings needs no second scan."""

    def __init__(self, path: Path | None = None, max_bytes: int = MAX_BYTES) -> None:
        super().__init__("scans", max_bytes, path)

    def remember(self, image: Image, recipe: str, scan: Callable[[], bytes]) -> bytes:
        """The stored result of this recipe for this image, or else `scan`'s, which is stored."""
        # Keyed by the pixels themselves, so changed footage is never served an old result.
        digest = hashlib.sha256(f"{code_identity()} {recipe} {image.shape}".encode())
        digest.update(image.ravel().data)
        if (responses := self.get(digest.digest())) is None:
            responses = scan()
            self.put(digest.digest(), responses)
        return responses
