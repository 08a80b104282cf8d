"""The Annotate workspace: the track editor."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from crowdview.gui.actions import pop_up
from crowdview.gui.annotate.audit import build_audit
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.edits import menus
from crowdview.gui.annotate.edits.operations import BoxEdits
from crowdview.gui.annotate.edits.tool import EditTool
from crowdview.gui.annotate.fine_tuning import FineTuningCard
from crowdview.gui.annotate.following import Follower, following_actions, paint_offer
from crowdview.gui.annotate.selection import WORKSPACE
from crowdview.gui.annotate.strip import AnnotateStrip
from crowdview.gui.annotate.views.box_panel import BoxPanel
from crowdview.gui.annotate.views.display import AdjustmentPanel, AnnotateDisplay, ImageAdjustment
from crowdview.gui.annotate.views.lanes import CheckedLane, TrackLanes, TrackOverview
from crowdview.gui.annotate.views.track_panel import TrackPanel
from crowdview.gui.session import Session
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    editor = Editor(session, parent)
    tool, adjustment, overview = (
        EditTool(editor),
        ImageAdjustment(session, editor),
        TrackOverview(editor),
    )
    boxes, follower, display = (
        BoxEdits(editor, tool),
        Follower(editor),
        AnnotateDisplay(editor, adjustment),
    )
    audit = build_audit(editor, follower)
    fine_tuning = FineTuningCard(session)
    strip, lanes = (
        AnnotateStrip(editor, tool, adjustment, follower, audit, fine_tuning),
        TrackLanes(editor, overview),
    )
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
            Panel("Tracks", lambda: TrackPanel(editor, overview)),
            audit.panel,
            Panel("Box", lambda: BoxPanel(editor, boxes)),
            Panel("Picture", lambda: AdjustmentPanel(adjustment)),
        ],
        overlays=[*display.overlays(), audit.overlay, partial(paint_offer, follower), tool.paint],
        tool=tool,
        actions=[*edits, *display.actions(lanes), *audit.actions, fine_tuning.action],
        lanes=[CheckedLane(editor), lanes],
        strip=strip,
    )
