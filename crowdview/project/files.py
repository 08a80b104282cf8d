"""A project on disk: recognising, locking, creating, closing and removing its file."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

import filelock

from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.core.files import atomic_output

SUFFIX = ".crowdview"
APPLICATION_ID = int.from_bytes(b"CRWD")
FORMAT_VERSION = 1
_CLOSER = "crowdview-close"
_locking = threading.Lock()


class ProjectInUse(CrowdviewError):
    """Another window has the project open. It can still be opened read-only."""


class FootageMissing(CrowdviewError):
    """The project's footage cannot be found or opened. Ask where it is, and `relink` it."""


class FootageDiffers(CrowdviewError):
    """The footage is not the project's. To use it anyway, `relink` with `accept_different`."""

    def __init__(self, message: str, footage: Path) -> None:
        super().__init__(message)
        self.footage = footage


def connect(path: Path, options: str = "mode=rw") -> sqlite3.Connection:
    """Open an SQLite file. With `mode=rw` it is never created, and if protected is read-only."""
    connection = sqlite3.connect(
        f"{sqlite_uri(path.resolve())}?{options}",
        uri=True,
        isolation_level=None,
        check_same_thread=False,
    )
    # On macOS a plain fsync leaves the data in the drive's cache.
    connection.execute("PRAGMA fullfsync = ON")
    return connection


def sqlite_uri(absolute: PurePath) -> str:
    """The `file:` URI of a path. SQLite refuses a host, so a share's server goes in the path."""
    name = quote(os.fsencode(absolute.as_posix()), safe="/:")
    return f"file://{name}" if name.startswith("/") else f"file:///{name}"


def is_project(path: Path) -> bool:
    """Whether a file is a project, by its content and whatever its name or version."""
    return _header(path)[0] == APPLICATION_ID


def check_identity(path: Path) -> None:
    """Raise unless the file is a project that this version can read."""
    application, version = _header(path)
    if application == APPLICATION_ID:
        return check_version(path, version)
    if not path.exists():
        raise CrowdviewError(f"{path} does not exist.")
    if not os.access(path, os.R_OK):
        raise CrowdviewError(f"Cannot read {path}: Permission denied.")
    raise CrowdviewError(
        f"{path} is not a crowdview project, or is too damaged to tell. It was left as it is."
    )


def check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise CrowdviewError(
            f"{path} is from a newer crowdview (format {version}; this one reads "
            f"{FORMAT_VERSION}). Update crowdview to open it. It was left as it is."
        )


def damaged(path: Path | None) -> CrowdviewError:
    """The error to raise for a damaged project."""
    return CrowdviewError(
        f"{path} is damaged, and was left as it is. Use a backup, or import your last export."
    )


class WriteLock:
    """The sole right to write a project. The system ends it if the process dies."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = filelock.FileLock(_beside(path, "lock"), blocking=False, thread_local=False)

    def take(self) -> None:
        """Take the lock, or raise `ProjectInUse`. Raises `OSError` in a read-only folder."""
        try:
            if not self._lock.is_locked:
                self._lock.acquire()
        except filelock.Timeout as error:
            raise ProjectInUse(
                f"{self.path} is open in another crowdview window. Close it there first."
            ) from error

    def close(self) -> None:
        if self._lock.is_locked:
            with suppress(OSError):
                _beside(self.path, "lock").unlink()
            self._lock.release()


def may_be_locked(path: Path) -> bool:
    """Whether a lock file exists, as it also does after a crash. It does not take the lock."""
    return _beside(path, "lock").exists()


@contextmanager
def new_file(lock: WriteLock, *, replace: bool) -> Iterator[Path]:
    """As `atomic_output`, but it takes the lock, so an open project is never replaced."""
    with atomic_output(lock.path, replace=replace) as scratch:
        lock.take()
        yield scratch
        _drop_journals(lock.path)


def remove(path: Path) -> None:
    """Delete a project and its journals, unless it is open."""
    with closing(WriteLock(path)) as lock, file_errors("remove", path):
        lock.take()
        path.unlink(missing_ok=True)
        _drop_journals(path)


def _drop_journals(path: Path) -> None:
    """SQLite would apply what a crash left of an earlier file to a new one of the same name."""
    for ending in ("wal", "shm", "journal"):
        _beside(path, ending).unlink(missing_ok=True)


def _beside(path: Path, ending: str) -> Path:
    return Path(f"{path.resolve()}-{ending}")


def _header(path: Path) -> tuple[int, int]:
    """The application id and the version, read in a way that cannot change the file.

    Through SQLite, since closing the file in any other way drops this process's locks on it.
    """
    try:
        if not path.is_file():
            return 0, 0
        with closing(connect(path, "mode=ro&immutable=1")) as database:
            # Lets it read the header of a file that is shorter than the header says.
            database.execute("PRAGMA writable_schema = ON")
            application, version = (
                database.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
            return application, version
    except (OSError, sqlite3.Error):
        return 0, 0


def close_in_background(close: Callable[[], object]) -> None:
    """Call `close` on a thread, as it waits for the disk. The program outlasts it."""
    threading.Thread(target=close, name=_CLOSER).start()


@contextmanager
def own_locks_released() -> Iterator[None]:
    """Take a lock in this block, so that this process is not mistaken for another window.

    A project is still locked while it is being closed, and for a moment while it is looked at.
    """
    for thread in threading.enumerate():
        if thread.name == _CLOSER:
            thread.join()
    with _locking:
        yield
