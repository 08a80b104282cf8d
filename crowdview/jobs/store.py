"""Responses kept on disk, so that deciding again with other settings needs no second scan."""

import hashlib
import logging
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from crowdview.core.arrays import Image

MAX_BYTES = 2_000_000_000
_DAMAGED = ("SQLITE_NOTADB", "SQLITE_CORRUPT")
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS scans (key BLOB UNIQUE, responses BLOB);
"""
_BYTES_USED = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class ScanStore:
    """A cache of limited size that drops its oldest entries. Threads and processes may share it.

    It only saves time, so detection goes on without it if it cannot be used.
    """

    def __init__(self, path: Path | None = None, max_bytes: int = MAX_BYTES) -> None:
        self._path = path or platformdirs.user_cache_path("crowdview") / "scans.sqlite"
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._broken = False

    def remember(self, image: Image, recipe: str, scan: Callable[[], bytes]) -> bytes:
        """The stored result of this recipe for this image, or else `scan`'s, which is stored."""
        # Keyed by the pixels themselves, so changed footage is never served an old result.
        digest = hashlib.sha256(f"{recipe} {image.shape}".encode())
        digest.update(image.ravel().data)
        key = digest.digest()
        if stored := self._run("SELECT responses FROM scans WHERE key = ?", key):
            return stored[0]
        responses = scan()
        self._run("INSERT OR REPLACE INTO scans VALUES (?, ?)", key, responses)
        while (used := self._run(_BYTES_USED)) and used[0] > self._max_bytes:
            self._run("DELETE FROM scans WHERE rowid = (SELECT min(rowid) FROM scans)")
        return responses

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def _discard(self) -> None:
        """So that the next run starts a new store."""
        with suppress(OSError):
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def _run(self, statement: str, *values: bytes) -> Any:
        with self._lock:
            if self._broken:
                return None
            try:
                if self._database is None:
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    self._database = sqlite3.connect(
                        self._path, isolation_level=None, check_same_thread=False
                    )
                    self._database.executescript(_SCHEMA)
                return self._database.execute(statement, values).fetchone()
            except (OSError, sqlite3.Error) as error:
                self._broken = True
                if getattr(error, "sqlite_errorname", "") in _DAMAGED:
                    self._discard()
                logging.getLogger(__name__).warning(
                    f"Scans will not be kept for reuse, as {self._path} cannot be used: {error}."
                )
                return None
