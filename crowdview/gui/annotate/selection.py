"""The selection, which stays with its tracks from frame to frame."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.draw.editing import EditableTruth
from crowdview.draw.scene import Pick
from crowdview.gui.session import Session
from crowdview.project import Truth
from crowdview.project.blocks import joined
from crowdview.project.edit import NO_ROWS

WORKSPACE = "Annotate"
_NO_TRUTH = Truth.of()


class Selection(QObject):
    """The selected boxes and tracks. Tracks stay selected from frame to frame."""

    changed = Signal()
    """Other tracks are selected."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.tracks: tuple[int, ...] = ()
        """They need not have a box on this frame."""
        self.shows_ghosts = True
        self._session = session
        self._following = False
        self._sheet: tuple[object, EditableTruth] | None = None
        session.view.selected.connect(self._take_tracks)
        session.view.workspace_changed.connect(self._take_tracks)
        session.playhead.moved.connect(self._follow)
        session.project.changed.connect(self._follow)

    @property
    def in_front(self) -> bool:
        return self._session.view.workspace == WORKSPACE

    def sheet(self) -> EditableTruth:
        """Return the truth to paint on the frame in view, with the preview of any drag."""
        source = self._session.truth.source
        return self._sheet_of(source if isinstance(source, Truth) else _NO_TRUTH)

    def _sheet_of(self, truth: Truth) -> EditableTruth:
        view, frame = self._session.view, self._session.playhead.frame
        ghostly = self.shows_ghosts and view.shows_truth
        key = (truth.revision, frame, view.selection, view.shows_truth, self.tracks, ghostly)
        if self._sheet is None or self._sheet[0] != key:
            every = truth.on_frame(frame)
            rows = every.take(~truth.is_hidden(every) & view.shows_truth)
            absent = set(self.tracks) - set(every.track.tolist())
            absent -= truth.state.hidden | truth.state.locked
            ghosts = _nearest(truth, absent, frame) if absent and ghostly else NO_ROWS
            selected = np.isin(rows.id, self._ids()) | np.isin(rows.track, self.tracks)
            sheet = EditableTruth(
                rows, truth.state.classes, selected, truth.is_locked(rows), ghosts
            )
            self._sheet = key, sheet
        return self._sheet[1]

    def has_boxes(self) -> bool:
        return bool(self.sheet().selected.any())

    def has_any(self) -> bool:
        return bool(self.tracks) or self.has_boxes()

    def rows(self) -> BoxTable:
        """The selected boxes that are in view, as they are saved."""
        sheet = self._sheet_of(self._saved())
        return sheet.rows.take(sheet.selected)

    def movable(self) -> BoxTable:
        """Return the selected boxes in view, and the ghosts of selected tracks with no box here."""
        return joined([self.rows(), self._sheet_of(self._saved()).ghosts])

    def owners(self) -> BoxTable:
        """Return one box of each thing selected, even of tracks that are hidden or elsewhere."""
        rows = self.rows()
        others = set(self.tracks) - set(rows.track.tolist())
        return joined([rows, _nearest(self._saved(), others, self._session.playhead.frame)])

    def select_rows(self, rows: BoxTable) -> None:
        self._set_tracks(rows.track.tolist())
        self._show(rows.id.tolist())

    def select_tracks(self, tracks: Iterable[int]) -> None:
        self._set_tracks(tracks)
        self._show([])

    def extend(self, picks: list[Pick]) -> None:
        """Select these on this frame, and keep the tracks that are elsewhere, for a merge."""
        elsewhere = self.sheet().ghosts.track.tolist()
        self._session.view.select(picks)
        self._set_tracks([*elsewhere, *self.tracks])

    def clear(self) -> None:
        self._set_tracks(())
        if self.in_front:
            self._session.view.select()

    def _saved(self) -> Truth:
        return self._session.project.truth or _NO_TRUTH

    def _ids(self) -> list[int]:
        return [pick.id for pick in self._session.view.selection if pick.kind == "truth"]

    def _set_tracks(self, tracks: Iterable[int]) -> None:
        if (wanted := tuple(dict.fromkeys(t for t in tracks if t != NO_TRACK))) != self.tracks:
            self.tracks = wanted
            self.changed.emit()
            self._session.changed.emit()

    def _take_tracks(self) -> None:
        if self.in_front and not self._following:
            frame = self._session.playhead.frame
            self._set_tracks(self._saved().pick(frame, self._ids()).track.tolist())

    def _follow(self) -> None:
        if self.in_front and (self.tracks or self._ids()):
            self._show(self._ids())

    def _show(self, lone_ids: list[int]) -> None:
        rows = self._saved().on_frame(self._session.playhead.frame)
        lone = (rows.track == NO_TRACK) & np.isin(rows.id, lone_ids)
        ids = rows.id[lone | np.isin(rows.track, self.tracks)].tolist()
        self._following = True
        self._session.view.select(Pick("truth", id) for id in ids)
        self._following = False


def _nearest(truth: Truth, tracks: set[int], frame: int) -> BoxTable:
    """Each track's last box up to this frame or, failing that, its first."""
    rows = truth.boxes.around(tracks, frame, frame)
    rows = rows.take(np.lexsort((np.abs(rows.frame - frame), rows.frame > frame)))
    return rows.take(np.unique(rows.track, return_index=True)[1])
