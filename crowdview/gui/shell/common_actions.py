"""The actions that every workspace has while footage is open."""

import sys
from functools import partial

from PySide6.QtWidgets import QAbstractSpinBox, QInputDialog, QLineEdit

from crowdview.gui.actions import Action
from crowdview.gui.files.dialogs import save_picture
from crowdview.gui.shell.detect_dialog import ask_to_detect
from crowdview.gui.shell.help import NotesDialog
from crowdview.gui.shell.session_view import SessionView
from crowdview.gui.widgets import confirm, open_dialog

_SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16)


def common_actions(session_view: SessionView) -> list[Action]:
    return [*_file(session_view), *_view(session_view), *_go(session_view), *_detect(session_view)]


def _file(session_view: SessionView) -> list[Action]:
    session, ask = session_view.session, session_view.importer.choose
    return [
        Action("File", "Save", session_view.saver.save, ("Ctrl+S",), starts_group=True),
        Action("File", "Save as…", session_view.saver.save_as, ("Ctrl+Shift+S",)),
        Action(
            "File",
            "Import truth…",
            partial(ask, "truth"),
            ("Ctrl+I",),
            "tray-arrow-down",
            "top",
            starts_group=True,
        ),
        Action("File", "Import detections…", partial(ask, "detections"), ("Ctrl+Shift+I",)),
        Action("File", "Import a folder of labels…", session_view.importer.choose_folder),
        Action(
            "File",
            "Export labels…",
            session_view.exporter.ask,
            ("Ctrl+E",),
            "tray-arrow-up",
            "top",
            enabled=lambda: session.truth.source or session.runs.all,
        ),
        Action(
            "File",
            "Export again",
            session_view.exporter.repeat,
            ("Ctrl+Shift+E",),
            enabled=lambda: session.truth.source or session.runs.all,
        ),
        Action(
            "File",
            "Export the list of changes…",
            session_view.exporter.export_changes,
            enabled=lambda: session.project.undo_label,
        ),
        Action(
            "File",
            "Save this frame as a picture…",
            lambda: save_picture(session, session_view.canvas.overlays, session_view),
        ),
    ]


def _view(session_view: SessionView) -> list[Action]:
    session, view, camera = (
        session_view.session,
        session_view.session.view,
        session_view.session.camera,
    )

    def select_next(step: int) -> None:
        if isinstance(session_view.focusWidget(), QAbstractSpinBox | QLineEdit):
            session_view.focusNextPrevChild(step > 0)  # While typing, Tab keeps its usual meaning.
        else:
            view.select_next(session_view.canvas.tool.tab_order(session.scene()), step)

    def escape() -> None:
        session_view.canvas.tool.cancel()
        session_view.canvas.setFocus()
        view.select()

    def zoom_to_selection() -> None:
        pick, row = session.scene().selected()[0]
        camera.look_at(session.scene().table(pick).box[row], 0.5)

    def workspace(number: int, name: str) -> Action:
        switch, keys = partial(view.switch_to, name), (f"Ctrl+{number}",)
        return Action("View", name, switch, keys, checked=lambda: view.workspace == name)

    return [
        *(workspace(number, name) for number, name in enumerate(session_view.workspaces, 1)),
        Action("View", "Zoom in", partial(camera.zoom_by, 1.5), ("+", "="), starts_group=True),
        Action("View", "Zoom out", partial(camera.zoom_by, 1 / 1.5), ("-",)),
        Action("View", "Fit the frame", camera.fit, ("0",), "fit-to-screen-outline", "top"),
        Action(
            "View",
            "Zoom to the selection",
            zoom_to_selection,
            ("Z",),
            enabled=lambda: session.scene().selected(),
        ),
        Action("View", "Select the next box", partial(select_next, 1), ("Tab",), starts_group=True),
        Action("View", "Select the previous box", partial(select_next, -1), ("Shift+Tab",)),
        Action("View", "Select nothing", escape, ("Esc",)),
        Action(
            "View",
            "Show truth",
            view.toggle_truth,
            ("T",),
            checked=lambda: view.shows_truth,
            starts_group=True,
        ),
        Action(
            "View", "Messages…", lambda: open_dialog(NotesDialog(session.notes.all, session_view))
        ),
    ]


def _go(session_view: SessionView) -> list[Action]:
    playhead = session_view.session.playhead

    def step(text: str, frames: int, keys: tuple[str, ...], icon: str) -> Action:
        return Action("Go", text, partial(playhead.step, frames), keys, icon, "transport")

    def change_speed(notches: int) -> None:
        index = sum(speed < abs(playhead.speed) for speed in _SPEEDS) + notches
        speed = _SPEEDS[max(0, min(index, len(_SPEEDS) - 1))]
        playhead.set_speed(speed if playhead.speed > 0 else -speed)

    return [
        step("Back ten frames", -10, ("C", "Shift+Left"), "chevron-double-left"),
        step("Previous frame", -1, ("D", "Left"), "chevron-left"),
        Action(
            "Go",
            "Play or pause",
            lambda: playhead.pause() if playhead.playing else playhead.play(),
            ("Space",),
            "play",
            "transport",
            checked=lambda: playhead.playing,
            checked_icon="pause",
        ),
        step("Next frame", 1, ("F", "Right"), "chevron-right"),
        step("Forward ten frames", 10, ("V", "Shift+Right"), "chevron-double-right"),
        Action("Go", "First frame", partial(playhead.seek, 1), ("Home",), starts_group=True),
        Action("Go", "Last frame", lambda: playhead.seek(playhead.frame_count), ("End",)),
        Action("Go", "Go to frame…", session_view.transport.ask_for_frame, ("Ctrl+G",)),
        Action("Go", "Play faster", partial(change_speed, 1), (".",), starts_group=True),
        Action("Go", "Play slower", partial(change_speed, -1), (",",)),
        Action(
            "Go",
            "Play backwards",
            lambda: playhead.set_speed(-playhead.speed),
            ("Shift+Space",),
            checked=lambda: playhead.speed < 0,
        ),
    ]


def _detect(session_view: SessionView) -> list[Action]:
    detection, runs = session_view.session.detection, session_view.session.runs

    def resume() -> None:
        if run := detection.resumable():
            detection.resume(run)

    def remove() -> None:
        if run := runs.shown:
            confirm(
                session_view, f"Remove the run '{run.name}'?", "Remove", partial(runs.remove, run)
            )

    def rename() -> None:
        if run := runs.shown:
            dialog = QInputDialog(session_view)
            dialog.setWindowTitle("Rename the run")
            dialog.setLabelText("Its name in legends and tables")
            dialog.setTextValue(run.name)
            dialog.resize(420, 0)
            dialog.textValueSelected.connect(
                lambda name: runs.rename(run, name.strip() or run.name)
            )
            open_dialog(dialog)

    def show_next() -> None:
        index = runs.all.index(runs.shown) + 1 if runs.shown else 0
        runs.show(runs.all[index % len(runs.all)])

    return [
        Action(
            "Detect",
            "New run…",
            partial(ask_to_detect, session_view.session, session_view),
            ("Ctrl+R",),
        ),
        Action("Detect", "Cancel", detection.cancel, enabled=lambda: detection.stage),
        Action("Detect", "Resume", resume, enabled=detection.resumable),
        Action(
            "Detect",
            "Show the next run",
            show_next,
            # On macOS, Qt's Ctrl is Command, whose Tab is the system's. Its Meta is Control.
            ("Meta+Tab" if sys.platform == "darwin" else "Ctrl+Tab",),
            enabled=lambda: len(runs.all) > 1,
            starts_group=True,
        ),
        Action("Detect", "Rename this run…", rename, enabled=lambda: runs.shown),
        Action("Detect", "Remove this run", remove, enabled=lambda: runs.shown),
    ]
