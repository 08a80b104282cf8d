"""The menus and keys for people, and for undoing what was said of them."""

from functools import partial

from crowdview.gui.actions import Action
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.people.edits import PeopleEdits
from crowdview.gui.review.people.listing import Listing


def person_actions(listing: Listing, edits: PeopleEdits) -> list[Action]:
    """What can be done with the chosen person. A right click offers these too."""
    act = partial(Action, "People", repeats=False)
    return [
        act("Find similar", edits.find_similar, ("Ctrl+F",), "account-search-outline", "top"),
        act("Same person, or not", edits.toggle_same, ("Y",), enabled=lambda: listing.confirmed),
        act("Name this person…", edits.name, ("Shift+N",)),
        act("Join with another track", edits.join, ("M",), starts_group=True),
        act("Split the track here", edits.split, ("Alt+M",)),
        Action("Review", "Flag this box as wrong", edits.flag, ("X",), "flag-outline", "top"),
    ]


def other_actions(review: ReviewModel, listing: Listing, edits: PeopleEdits) -> list[Action]:
    history, act = review.history, partial(Action, "People")
    undo, redo = (lambda: history.undo_label), (lambda: history.redo_label)
    return [
        act("Next card", partial(listing.step, 1), ("]",), starts_group=True),
        act("Previous card", partial(listing.step, -1), ("[",)),
        act("Back to everyone", listing.end_search, ("Backspace",), enabled=lambda: listing.query),
        Action("Count", "Add a missed crossing…", edits.add_crossing, ("K",), starts_group=True),
        Action("Edit", "Undo", history.undo, ("Ctrl+Z",), enabled=undo, detail=undo),
        Action("Edit", "Redo", history.redo, ("Ctrl+Shift+Z", "Ctrl+Y"), enabled=redo, detail=redo),
    ]
