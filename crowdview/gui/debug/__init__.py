"""The Debug workspace: what the detector found, and why."""

from functools import partial

from PySide6.QtWidgets import QWidget

from crowdview.gui.actions import Action
from crowdview.gui.debug import outputs, steps_panel, tracks_panel
from crowdview.gui.debug.canvas import DebugOverlay, DebugTool
from crowdview.gui.debug.controller import WORKSPACE, DebugController
from crowdview.gui.debug.frame_panel import FramePanel
from crowdview.gui.debug.inspector import Inspector
from crowdview.gui.debug.reloading import plugin_of, reload_method
from crowdview.gui.debug.stepper import INSPECT, STEPS, WHY, Stepper
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.debug.tracks import TrackStudy
from crowdview.gui.debug.tracks_panel import TracksPanel
from crowdview.gui.debug.what_if_panel import WhatIfPanel
from crowdview.gui.debug.why_panel import WhyPanel
from crowdview.gui.files.dialogs import save_picture
from crowdview.gui.scoring.error_lane import TRACKS, TrackErrorLane
from crowdview.gui.session import Session
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    controller = DebugController(session, parent)
    stepper = Stepper(session, controller, parent)
    tracks = TrackStudy(session, parent)
    tool = DebugTool(session, controller, stepper, tracks)
    lane = TrackErrorLane(session, lambda: tracks.errors)
    tracks.errors_changed.connect(lane.refresh)
    overlay = DebugOverlay(session, controller, stepper, tracks, tool)
    session.view.key = overlay.key
    action = partial(Action, "Debug", enabled=lambda: controller.run)
    on_errors = partial(Action, "Debug", enabled=lambda: tracks.errors)
    bring_forward = session.view.panel_wanted.emit
    return Workspace(
        WORKSPACE,
        panels=[
            Panel("Frame", lambda: FramePanel(session)),
            Panel(WHY, lambda: WhyPanel(session, controller, stepper, tool)),
            Panel(STEPS, lambda: StepsPanel(session, controller, stepper), steps_panel.WIDTH),
            Panel(INSPECT, lambda: Inspector(session, controller, stepper)),
            Panel("What if", lambda: WhatIfPanel(session, controller)),
            Panel(TRACKS, lambda: TracksPanel(session, controller, tracks), tracks_panel.WIDTH),
        ],
        overlays=[overlay],
        tool=tool,
        lanes=[lane],
        actions=[
            Action("Debug", "Why?", partial(bring_forward, WHY), ("W",)),
            action("Inspect", partial(bring_forward, INSPECT), ("I",)),
            Action("Debug", "Tracks", partial(bring_forward, TRACKS), ("Shift+T",)),
            on_errors("Next track error", partial(tracks.step, 1), ("K",), starts_group=True),
            on_errors("Previous track error", partial(tracks.step, -1), ("Shift+K",)),
            action("Previous step", partial(stepper.move, -1), ("[",), starts_group=True),
            action("Next step", partial(stepper.move, 1), ("]",)),
            action("First step", partial(stepper.go, 0), ("{",)),
            action("Last step", partial(stepper.go, -1), ("}",)),
            action(
                "Back from the link",
                stepper.go_back,
                ("Backspace",),
                enabled=lambda: stepper.can_go_back,
            ),
            action("Play the steps", stepper.toggle_play, ("\\",), checked=lambda: stepper.playing),
            action("Follow the action", stepper.toggle_follow, checked=lambda: stepper.follows),
            action(
                "Show the size prior",
                lambda: controller.show_prior(not controller.shows_prior),
                ("P",),
                enabled=lambda: (
                    controller.shows_prior
                    or (controller.settings and controller.settings.constants.uses_prior)
                ),
                checked=lambda: controller.shows_prior,
                starts_group=True,
            ),
            action(
                "Reload the method",
                partial(reload_method, session, parent),
                ("F5",),
                enabled=lambda: plugin_of(session.runs.shown),
            ),
            action(
                "Show the model…",
                partial(outputs.show_model, controller, parent),
                enabled=lambda: outputs.filters_of(controller),
            ),
            action(
                "Save this step as a picture…",
                partial(save_picture, session, [overlay, overlay.caption], parent),
                enabled=lambda: stepper.shown and stepper.step,
                starts_group=True,
            ),
            action(
                "Save the settings…", partial(outputs.save_settings, session, controller, parent)
            ),
            action(
                "Export the run as a table…",
                partial(outputs.export_table, session, controller, parent),
            ),
        ],
    )
