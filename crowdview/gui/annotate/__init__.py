"""The Annotate workspace: the track editor."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from crowdview.gui.actions import pop_up
from crowdview.gui.annotate.audit import build_audit
from crowdview.gui.annotate.bench import Bench
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.edits import menus
from crowdview.gui.annotate.edits.boxes import BoxEdits
from crowdview.gui.annotate.edits.tool import EditTool
from crowdview.gui.annotate.following.actions import following_actions
from crowdview.gui.annotate.following.follower import Follower
from crowdview.gui.annotate.following.overlay import paint_offer
from crowdview.gui.annotate.selection import WORKSPACE
from crowdview.gui.annotate.views.box_panel import BoxPanel
from crowdview.gui.annotate.views.lanes import CheckedLane, TrackLanes
from crowdview.gui.annotate.views.look import Look
from crowdview.gui.annotate.views.survey import Survey
from crowdview.gui.annotate.views.tone import Tone, TonePanel
from crowdview.gui.annotate.views.track_panel import TrackPanel
from crowdview.gui.session import Session
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    editor = Editor(session, parent)
    tool, tone, survey = EditTool(editor), Tone(session, editor), Survey(editor)
    boxes, follower, look = BoxEdits(editor, tool), Follower(editor), Look(editor, tone)
    audit = build_audit(editor, follower)
    bench, lanes = Bench(editor, tool, tone, follower, audit), TrackLanes(editor, survey)
    tool.on_cancel = follower.drop
    edits = [
        *menus.edit_actions(editor, boxes),
        *menus.box_actions(editor, tool, boxes),
        *menus.track_actions(editor),
        *following_actions(editor, follower),
        *menus.frame_actions(editor),
    ]
    edits = [replace(action, run=partial(editor.on_arrival, action.run)) for action in edits]
    tool.show_menu = lambda: pop_up([a for a in edits if a.text in menus.AT_POINTER], parent)
    return Workspace(
        WORKSPACE,
        panels=[
            Panel("Tracks", lambda: TrackPanel(editor, survey)),
            audit.panel,
            Panel("Box", lambda: BoxPanel(editor, boxes)),
            Panel("Picture", lambda: TonePanel(tone)),
        ],
        overlays=[*look.overlays(), audit.overlay, partial(paint_offer, follower), tool.paint],
        tool=tool,
        actions=[*edits, *look.actions(lanes), *audit.actions],
        lanes=[CheckedLane(editor), lanes],
        strip=bench,
    )
