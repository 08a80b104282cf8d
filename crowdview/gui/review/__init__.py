"""The Review workspace: when people were there, how many and where, and clips to hand over."""

from PySide6.QtWidgets import QWidget

from crowdview.gui import theme
from crowdview.gui.review.actions import ReviewCommands, review_actions
from crowdview.gui.review.canvas import ReviewOverlay
from crowdview.gui.review.lanes import EventLane, PresenceLane
from crowdview.gui.review.model import NAME, ReviewModel
from crowdview.gui.review.panels import CountsPanel, EventsPanel, NotesPanel
from crowdview.gui.session import Session
from crowdview.gui.timeline.lane import MarkLane
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    review = ReviewModel(session)
    commands = ReviewCommands(review, parent)

    def notes() -> list[tuple[int, str]]:
        return [(b["frame"], b["note"] or "Bookmark") for b in review.bookmarks.values.values()]

    notes_lane = MarkLane(session, "Notes", theme.LIGHT.accent, notes)
    review.bookmarks.changed.connect(notes_lane.refresh)
    return Workspace(
        NAME,
        panels=[
            Panel("Events", lambda: EventsPanel(review)),
            Panel("Counts", lambda: CountsPanel(review, commands)),
            Panel("Notes", lambda: NotesPanel(review, commands)),
        ],
        overlays=[ReviewOverlay(review, commands.tool)],
        tool=commands.tool,
        actions=review_actions(review, commands, parent),
        lanes=[EventLane(review), notes_lane],
        people_lane=PresenceLane(review),
        technical=False,
    )
