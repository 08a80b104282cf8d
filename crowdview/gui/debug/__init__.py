"""The Debug workspace: what the detector found, and why."""

from functools import partial

from PySide6.QtWidgets import QWidget

from crowdview.gui.actions import Action
from crowdview.gui.debug import outputs
from crowdview.gui.debug.bench import WORKSPACE, Bench
from crowdview.gui.debug.frame_panel import FramePanel
from crowdview.gui.debug.inspector import Inspector
from crowdview.gui.debug.overlay import DebugOverlay
from crowdview.gui.debug.stepper import INSPECT, STEPS, WHY, Stepper
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.debug.tool import DebugTool
from crowdview.gui.debug.what_if_panel import WhatIfPanel
from crowdview.gui.debug.why_panel import WhyPanel
from crowdview.gui.files.picture import save_picture
from crowdview.gui.session import Session
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    bench = Bench(session, parent)
    stepper = Stepper(session, bench, parent)
    tool = DebugTool(session, bench, stepper)
    overlay = DebugOverlay(bench, stepper, tool)
    action = partial(Action, "Debug", enabled=lambda: bench.run)
    bring_forward = session.view.panel_wanted.emit
    return Workspace(
        WORKSPACE,
        panels=[
            Panel("Frame", lambda: FramePanel(session)),
            Panel(WHY, lambda: WhyPanel(session, bench, stepper, tool)),
            Panel(STEPS, lambda: StepsPanel(session, bench, stepper)),
            Panel(INSPECT, lambda: Inspector(session, bench, stepper)),
            Panel("What if", lambda: WhatIfPanel(session, bench)),
        ],
        overlays=[overlay],
        tool=tool,
        actions=[
            Action("Debug", "Why?", partial(bring_forward, WHY), ("W",)),
            action("Inspect", partial(bring_forward, INSPECT), ("I",)),
            action("Previous step", partial(stepper.move, -1), ("[",), starts_group=True),
            action("Next step", partial(stepper.move, 1), ("]",)),
            action("First step", partial(stepper.go, 0), ("{",)),
            action("Last step", partial(stepper.go, -1), ("}",)),
            action("Play the steps", stepper.toggle_play, ("\\",), checked=lambda: stepper.playing),
            action("Follow the action", stepper.toggle_follow, checked=lambda: stepper.follows),
            action(
                "Show the size prior",
                lambda: bench.show_prior(not bench.shows_prior),
                ("P",),
                enabled=lambda: (
                    bench.shows_prior or (bench.settings and bench.settings.constants.uses_prior)
                ),
                checked=lambda: bench.shows_prior,
                starts_group=True,
            ),
            action(
                "Show the model…",
                partial(outputs.show_model, bench, parent),
                enabled=lambda: bench.has_parts,
            ),
            action(
                "Save this step as a picture…",
                partial(save_picture, session, [overlay, overlay.caption], parent),
                enabled=lambda: stepper.shown and stepper.step,
                starts_group=True,
            ),
            action("Save the settings…", partial(outputs.save_settings, session, bench, parent)),
            action(
                "Export the run as a table…", partial(outputs.export_table, session, bench, parent)
            ),
        ],
    )
