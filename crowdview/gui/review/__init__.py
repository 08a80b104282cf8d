"""The Review workspace: when people were there, who, how many and where, and clips to hand over."""

from PySide6.QtWidgets import QWidget

from crowdview.gui import theme
from crowdview.gui.actions import pop_up
from crowdview.gui.review.actions import ReviewCommands, review_actions
from crowdview.gui.review.canvas import ReviewOverlay
from crowdview.gui.review.events_panel import EventsPanel
from crowdview.gui.review.lanes import EventLane, PresenceLane, SubjectLane
from crowdview.gui.review.model import NAME, ReviewModel
from crowdview.gui.review.panels import CountsPanel, NotesPanel
from crowdview.gui.review.people.actions import other_actions, person_actions
from crowdview.gui.review.people.edits import PeopleEdits
from crowdview.gui.review.people.listing import PANEL, Listing
from crowdview.gui.review.people.panel import PeoplePanel, SubjectsPanel
from crowdview.gui.session import Session
from crowdview.gui.timeline.lane import MarkLane
from crowdview.gui.workspace import Panel, Workspace


def build(session: Session, parent: QWidget) -> Workspace:
    review = ReviewModel(session)
    listing = Listing(review)
    edits = PeopleEdits(review, listing, parent)
    on_person = person_actions(listing, edits)
    commands = ReviewCommands(review, parent, lambda: pop_up(on_person, parent))

    def notes() -> list[tuple[int, str]]:
        return [(b["frame"], b["note"] or "Bookmark") for b in review.bookmarks.values.values()]

    notes_lane = MarkLane(session, "Notes", theme.LIGHT.accent, notes)
    review.bookmarks.changed.connect(notes_lane.refresh)
    return Workspace(
        NAME,
        panels=[
            Panel("Events", lambda: EventsPanel(review)),
            Panel(PANEL, lambda: PeoplePanel(review, listing, edits, on_person)),
            Panel("Subjects", lambda: SubjectsPanel(review, listing, edits)),
            Panel("Counts", lambda: CountsPanel(review, commands, edits.add_crossing)),
            Panel("Notes", lambda: NotesPanel(review, commands)),
        ],
        overlays=[ReviewOverlay(review, commands.tool)],
        tool=commands.tool,
        actions=[
            *review_actions(review, commands, parent),
            *on_person,
            *other_actions(review, listing, edits),
        ],
        lanes=[EventLane(review), SubjectLane(review), notes_lane],
        people_lane=PresenceLane(review),
        technical=False,
    )
