"""One footage's truth, history, runs and records."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from crowdview.core.labels import Labels
from crowdview.project.appearances import StoredAppearances
from crowdview.project.edit import Edit
from crowdview.project.files import FootageMissing, own_locks_released, remove
from crowdview.project.footage_link import FootageLink
from crowdview.project.history import Change, History
from crowdview.project.packing import to_bytes
from crowdview.project.runs import RunList
from crowdview.project.store import ProjectStore
from crowdview.project.truth import Truth

if TYPE_CHECKING:
    from crowdview.footage import Footage


class Records:
    """Notes, zones, flags or the like: JSON values of one kind, outside the undo history.

    Any thread may use it, and each change is durable when it returns.
    """

    def __init__(self, store: ProjectStore, kind: str) -> None:
        self._store, self._kind = store, f"record/{kind}"

    def all(self) -> dict[int, Any]:
        """Every value, by rising id."""
        with self._store.decoding():
            return {key: json.loads(data) for key, data in self._store.read(self._kind).items()}

    def add(self, value: Any) -> int:
        """Store a value under a new id, and return the id."""
        with self._store.lock:
            key = max(self._store.keys(self._kind), default=0) + 1
            self.put(key, value)
            return key

    def put(self, key: int, value: Any) -> None:
        self._store.write({(self._kind, int(key)): to_bytes(value)})

    def remove(self, key: int) -> None:
        self._store.write({(self._kind, int(key)): None})


class Project:
    """An open `.crowdview` file.

    Any thread may use `truth`, `runs` and `records`. The rest is for one thread at a time.
    """

    def __init__(self, store: ProjectStore, history: History) -> None:
        self._store, self._history = store, history
        self.runs = RunList(store)
        self.footage = FootageLink.load(store)

    @classmethod
    def new(
        cls,
        footage: "Footage | None" = None,
        truth: Labels | None = None,
        source: str | None = None,
    ) -> Self:
        """Start an unnamed project.

        It gets a file in the user's data folder with its first edit, record or run.
        """
        store = ProjectStore()
        if footage:
            store.hold(FootageLink.of(footage).entries())
        return cls(store, History(store, Truth.of(truth, source)))

    @classmethod
    def open(cls, path: Path, *, read_only: bool = False) -> Self:
        """Open a project file.

        Read-only, it may be open elsewhere too. Close it soon: it can hold up that writer.
        """
        with own_locks_released():
            store = ProjectStore.open(path.absolute(), read_only=read_only)
        try:
            return cls(store, History(store))
        except BaseException:
            store.close()
            raise

    @property
    def truth(self) -> Truth:
        return self._history.truth

    def apply(self, edit: Edit) -> Change | None:
        """Apply and save an edit. Returns None if it changes nothing.

        It is durable on return, unless `problem` is set.
        """
        return self._history.apply(edit)

    def replace_truth(
        self, labels: Labels, source: str | None = None, label: str = "Import truth"
    ) -> Change:
        """Replace the truth and its original, as one undo step. Ask first if there are edits."""
        return self._history.replace(Truth.of(labels, source), label)

    def import_truth(self, labels: Labels, source: str) -> Change:
        """As `replace_truth`, except that an unnamed project's first truth takes no undo step."""
        if self.path or self._history.length or not self.truth.is_blank:
            return self.replace_truth(labels, source)
        self._history.begin_with(Truth.of(labels, source))
        return Change("Import truth", None, None)

    @property
    def has_edits(self) -> bool:
        """Whether the truth has been edited since it was imported."""
        return self._history.is_edited

    def step_size(self, direction: int) -> float:
        """The rows that undo (-1) or redo (+1) would change."""
        return self._history.size(self._history.done + max(direction, 0))

    def undo(self) -> Change | None:
        return self._history.move(-1)

    def redo(self) -> Change | None:
        return self._history.move(+1)

    @property
    def undo_label(self) -> str | None:
        return self._history.label(self._history.done)

    @property
    def redo_label(self) -> str | None:
        return self._history.label(self._history.done + 1)

    @property
    def edit_count(self) -> int:
        """The steps that can be undone."""
        return self._history.done

    def records(self, kind: str) -> Records:
        return Records(self._store, kind)

    def appearances(self, maker: str) -> StoredAppearances:
        return StoredAppearances(self._store, maker)

    @property
    def fingerprint(self) -> str:
        """The fingerprint of its footage, or empty if it has none."""
        return self.footage.fingerprint if self.footage else ""

    @property
    def has_work(self) -> bool:
        """False if it holds nothing but imports and the start of a run, which are soon remade."""
        return bool(self._history.length or self._store.deletions("record/") or self.runs.costly())

    @property
    def view_state(self) -> Any:
        """JSON: how the window last showed the project. None if that was never stored."""
        return self._store.json("view") if self._store.keys("view") else None

    def keep_view_state(self, state: Any) -> None:
        """Store `view_state`. It does not count as work, and a failure is no `problem`."""
        self._store.write_if_possible({("view", 0): to_bytes(state)})

    def open_footage(self) -> "Footage":
        """Open its footage. Raises `FootageMissing` or `FootageDiffers`, which `relink` answers."""
        if self.footage is None:
            raise FootageMissing("This project names no footage. Say which it belongs to.")
        footage = self.footage.open(self.path)
        self.footage = replace(self.footage, path=str(footage.path.resolve())).seen_from(self.path)
        self._store.hold(self.footage.entries())
        return footage

    def relink(self, footage: "Footage", *, accept_different: bool = False) -> None:
        """Point the project at this footage, which must be the same unless `accept_different`."""
        if self.footage and not accept_different:
            self.footage.check(footage)
        link = FootageLink.of(footage).seen_from(self.path)
        if link != self.footage:
            if self.footage and link.fingerprint != self.fingerprint:
                self.runs.tie_to_footage(self.fingerprint)
            self.footage = link
            self._store.write(link.entries())

    @property
    def path(self) -> Path | None:
        """Its file, or None until the project has been named."""
        return self._store.path if self._store.is_named else None

    @property
    def location(self) -> Path | None:
        """Where its file is, named or not."""
        return self._store.path

    @property
    def problem(self) -> str | None:
        """Why there are unsaved changes, if there are. Every later edit tries again."""
        return self._store.problem

    def on_problem(self, warn: Callable[[str], None]) -> None:
        """`warn` is called once when saving starts to fail, on the thread that was writing."""
        self._store.on_problem = warn

    def flush(self) -> None:
        """Write the latest frames of runs now. Any thread may call it. Failure sets `problem`."""
        self._store.flush()

    def save(self) -> None:
        """Try again after a problem. Raises if it is still there."""
        self._store.save()

    def save_as(self, path: Path, *, replace: bool = False, bound_for: Path | None = None) -> None:
        """Go on in a new file, with everything that is unsaved. On failure nothing changes.

        `bound_for` is where the file will be moved to, if `path` is only scratch.
        """
        if self.path and self.path.resolve() == path.resolve() and path.exists():
            return self.save()
        link = self.footage and self.footage.seen_from(bound_for or path)
        self._store.save_as(path.absolute(), link.entries() if link else {}, replace=replace)
        self.footage = link
        return None

    def close(self, *, abandon_unsaved: bool = False) -> None:
        """Close the file. Raises, and stays open, if there are changes that cannot be saved."""
        self.flush()
        if self.problem and not abandon_unsaved:
            self.save()
        self._store.close()

    def discard(self) -> None:
        """Close without saving. An unnamed project's file is removed."""
        self._store.close()
        if self._store.path and not self._store.is_named:
            remove(self._store.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        try:
            self.close(abandon_unsaved=kind is not None)
        finally:
            self._store.close()
