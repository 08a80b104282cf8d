"""The workspace's actions. Where CVAT has a key for one, it is the same."""

from collections.abc import Callable
from functools import partial
from typing import Any

from crowdview.gui.actions import Action
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.edits.adopting import AdoptionEdits
from crowdview.gui.annotate.edits.operations import BoxEdits, FrameEdits, SetFlag, TrackEdits
from crowdview.gui.annotate.edits.tool import EditTool
from crowdview.project import commands

AT_POINTER = {
    *(
        "Copy",
        "Paste",
        "Delete on this frame",
        "Delete from this frame on",
        "Delete the whole track",
    ),
    *("Draw a person", "Adopt a detection", "Snap to a detection", "Occluded", "Ignore"),
    *("Outside, or back inside", "Propagate…", "Split here", "Merge", "Swap from this frame on"),
    *("Lock or unlock", "Hide or show", "Follow, or accept the proposal"),
}
"""The actions of the right button's menu."""
_WAYS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_RESIZES = {"Left": "Narrower", "Right": "Wider", "Up": "Shorter", "Down": "Taller"}


def _maker(menu: str, enabled: Callable[[], object]) -> Callable[..., Action]:
    """An action with an icon also gets a button."""

    def make(
        text: str, run: Callable[[], object], *keys: str, icon: str = "", **more: Any
    ) -> Action:
        bar = "boxes" if menu in ("Edit", "Box") else "tracks"
        return Action(menu, text, run, keys, icon, bar if icon else "", enabled, **more)

    return make


def edit_actions(editor: Editor, boxes: BoxEdits) -> list[Action]:
    project, selection = editor.session.project, editor.selection
    undo, redo = (
        _maker("Edit", lambda: project.undo_label),
        _maker("Edit", lambda: project.redo_label),
    )
    always, on_boxes = _maker("Edit", lambda: editor.truth), _maker("Edit", selection.has_boxes)
    on_any, paste = _maker("Edit", selection.has_any), _maker("Edit", lambda: boxes.copied)
    nudge = _maker("Edit/Nudge", selection.has_any)
    return [
        undo("Undo", project.undo, "Ctrl+Z", icon="undo", detail=lambda: project.undo_label),
        redo(
            "Redo",
            project.redo,
            "Ctrl+Shift+Z",
            "Ctrl+Y",
            icon="redo",
            detail=lambda: project.redo_label,
        ),
        on_boxes("Cut", boxes.cut, "Ctrl+X", starts_group=True),
        on_boxes("Copy", boxes.copy, "Ctrl+C"),
        paste("Paste", boxes.paste, "Ctrl+V"),
        on_boxes("Delete on this frame", boxes.delete, "Del", "Backspace", starts_group=True),
        on_any("Delete from this frame on", boxes.delete_tail, "Shift+Del"),
        on_any("Delete the whole track", boxes.delete_tracks, "Ctrl+Del"),
        always("Select all", boxes.select_all, "Ctrl+A", starts_group=True),
        *(
            nudge(f"{way}{by}", partial(boxes.nudge, (x * size, y * size, 0, 0)), f"{held}+{way}")
            for size, by, held in ((1, " a pixel", "Ctrl"), (10, " ten pixels", "Ctrl+Shift"))
            for way, (x, y) in _WAYS.items()
        ),
        *(
            nudge(_RESIZES[way], partial(boxes.nudge, (0, 0, x, y)), f"Alt+{way}")
            for way, (x, y) in _WAYS.items()
        ),
    ]


def box_actions(editor: Editor, tool: EditTool, boxes: BoxEdits) -> list[Action]:
    selection, runs, adopting = editor.selection, editor.session.runs, AdoptionEdits(editor, tool)
    always, on_any = _maker("Box", lambda: editor.truth), _maker("Box", selection.has_any)
    on_boxes = _maker("Box", selection.has_boxes)
    with_run = _maker("Box", lambda: editor.truth and runs.shown)

    def flag(text: str, column: str, command: SetFlag, *keys: str, **more: Any) -> Action:
        def is_set() -> bool:
            sheet = selection.sheet()
            return (
                selection.has_boxes() and getattr(sheet.rows, column)[sheet.selected].all().item()
            )

        return on_boxes(text, partial(boxes.toggle, column, command), *keys, checked=is_set, **more)

    return [
        always(
            "Draw a person",
            boxes.draw_person,
            "N",
            icon="vector-rectangle",
            checked=lambda: bool(tool.draw_mode),
        ),
        on_any("Draw the selected box anew", boxes.redraw, "Shift+N"),
        always("Draw an area to ignore…", boxes.draw_region, "Shift+I", icon="texture-box"),
        with_run(
            "Adopt a detection", adopting.adopt, "A", icon="account-plus-outline", starts_group=True
        ),
        with_run("Snap to a detection", adopting.snap, "S", icon="magnet"),
        with_run("Start the truth from this run", adopting.start_from_run),
        flag(
            "Occluded",
            "occluded",
            commands.set_occluded,
            "Q",
            icon="account-multiple-outline",
            starts_group=True,
        ),
        flag("Ignore", "ignore", commands.set_ignore, "I", icon="cancel"),
        flag("Area to ignore", "region", commands.set_region),
        on_boxes("Draw the visible part", boxes.draw_visible_part, "B"),
        on_boxes("Clear the visible part", boxes.clear_visible_part, "Shift+B"),
    ]


def track_actions(editor: Editor) -> list[Action]:
    selection, tracks = editor.selection, TrackEdits(editor)
    always, on_any = _maker("Track", lambda: editor.truth), _maker("Track", selection.has_any)
    on_tracks, on_boxes = (
        _maker("Track", lambda: selection.tracks),
        _maker("Track", selection.has_boxes),
    )
    earlier, later = (partial(tracks.go_to_keyframe, later=way) for way in (False, True))
    return [
        on_tracks("Previous keyframe", earlier, "E", icon="page-first"),
        on_tracks("Set or remove a keyframe", tracks.toggle_keyframe, "K", icon="rhombus-outline"),
        on_tracks("Next keyframe", later, "R", icon="page-last"),
        on_tracks("Outside, or back inside", tracks.toggle_outside, "O", icon="exit-run"),
        on_boxes("Propagate…", tracks.propagate, "Ctrl+B", starts_group=True),
        on_tracks("Fill gaps", tracks.fill_gaps, "G"),
        on_tracks("Split here", tracks.split, "Alt+M", icon="call-split", starts_group=True),
        on_any("Merge", tracks.merge, "M", icon="call-merge"),
        on_tracks("Swap from this frame on", tracks.swap, "W", icon="swap-horizontal"),
        on_tracks("Thin to keyframes…", partial(tracks.thin, every=False), starts_group=True),
        always("Thin every track…", partial(tracks.thin, every=True)),
        on_any("Lock or unlock", tracks.toggle_locked, "L", starts_group=True),
        on_any("Hide or show", tracks.toggle_hidden, "H"),
        always("Unlock all", partial(tracks.release_all, "locked", "Unlock all"), "Shift+L"),
        always("Show all", partial(tracks.release_all, "hidden", "Show all"), "Shift+H"),
    ]


def frame_actions(editor: Editor) -> list[Action]:
    always, frames = _maker("Frame", lambda: editor.truth), FrameEdits(editor)
    return [
        always(
            "Checked",
            frames.toggle_checked,
            "Shift+Y",
            icon="check-circle-outline",
            checked=frames.is_checked,
        ),
        always("Mark as checked and go on", frames.check_and_go_on, "Y"),
        always("Go to the next frame not checked", frames.go_to_unchecked, "U"),
        always("Mark frames as checked…", partial(frames.check_frames, True), starts_group=True),
        always("Mark frames as not checked…", partial(frames.check_frames, False)),
    ]
