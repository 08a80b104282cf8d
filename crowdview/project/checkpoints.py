"""Moving SQLite's log into the project file itself, on a thread that no edit waits for."""

import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

from crowdview.project.files import connect

_DELAY_SECONDS = 1.0


class Checkpoints:
    """So that a copy of the one file, made while it is open or after a crash, is up to date."""

    def __init__(self, path: Path) -> None:
        self._requested, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(
            target=self._work,
            args=[connect(path, "mode=rw")],
            name="crowdview-checkpoints",
            daemon=True,
        )
        self._thread.start()

    def request(self) -> None:
        self._requested.set()

    def stop(self) -> None:
        self._stopping.set()
        self._requested.set()
        self._thread.join()

    def _work(self, connection: sqlite3.Connection) -> None:
        with closing(connection):
            while self._requested.wait() and not self._stopping.wait(_DELAY_SECONDS):
                self._requested.clear()
                # If it fails, the log still holds everything.
                with suppress(sqlite3.Error):
                    connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
                if self._stopping.is_set():
                    return
