"""The gallery with 5,000 people: processor time on the interface thread, for each action.

python -m tests.benchmarks.gallery
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from crowdview.analytics.places import Place
from crowdview.footage.writer import VideoWriter
from crowdview.formats import write_labels
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.people.edits import PeopleEdits
from crowdview.gui.review.people.listing import Listing
from crowdview.gui.review.people.panel import PeoplePanel
from tests.benchmarks.counting_growth import walkers
from tests.benchmarks.growth import new_user

FRAMES, PER_FRAME, LENGTH = 4200, 50, 42
SIZE = 480, 272


def write_crowd(folder):
    random = np.random.default_rng(0)
    pattern = random.integers(0, 256, (17, 30, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    with VideoWriter(folder / "crowd.mp4", *SIZE, 25) as video:
        for _ in range(FRAMES):
            video.write(pattern)
    labels = walkers(FRAMES, PER_FRAME, LENGTH, scored=False)
    labels.boxes.box[:] /= 4
    labels.boxes.score[:] = 0.9
    write_labels(labels, folder / "crowd.txt", "mot")
    return folder / "crowd.mp4", None, [folder / "crowd.txt"]


def milliseconds(action=lambda: None):
    start = time.thread_time()
    action()
    QApplication.processEvents()
    return 1000 * (time.thread_time() - start)


def longest_until(is_done, action=lambda: None):
    times = [milliseconds(action)]
    while not is_done():
        time.sleep(0.02)
        times.append(milliseconds())
    return max(times)


def main(folder):
    user = new_user()
    session = user.open(*write_crowd(folder))
    review, listing = session.findChild(ReviewModel), session.findChild(Listing)
    session.view.switch_to("Review")
    review.places.adopt([Place("line", "door", ((240, 272), (240, 0)))])
    user.wait(lambda: review.tally.counts and review.tally.counts.analysed.all())

    def is_described():
        return listing.state.counts is review.tally.counts and not len(listing.state.missing)

    start = time.process_time()
    longest = longest_until(is_described, lambda: session.view.panel_wanted.emit("People"))
    seconds, state = time.process_time() - start, listing.state
    print(f"{len(state.gallery):,} people, from {len(state.rows):,} boxes, in {seconds:.0f} s")
    panel, edits = user.shown(PeoplePanel), PeopleEdits(review, listing, user.window)
    bar, filters = panel.grid.verticalScrollBar(), panel.filters

    def pick(choice, index):
        choice.setCurrentIndex(index)
        choice.activated.emit(index)

    def candidate(place):
        return int(listing.state.gallery.track[listing.rows[place]])

    def each(action, values):
        return max(milliseconds(lambda value=value: action(value)) for value in values)

    times = {
        "open and describe": longest,
        "scroll": each(bar.setValue, range(0, bar.maximum(), bar.maximum() // 50)),
        "filter by colour": each(lambda index: pick(filters.top, index), [*range(1, 13), 0]),
        "filter by line": each(lambda index: pick(filters.place, index), [1, 2, 0]),
        "find similar": each(listing.search_for, range(1, 5000, 500)),
        "confirm": each(lambda place: edits.toggle_same(candidate(place)), range(1, 11)),
    }
    listing.go_to(20)
    user.settle()
    before = review.tally.counts
    times["flag and recount"] = longest_until(
        lambda: review.tally.counts is not before and is_described(), edits.flag
    )
    for what, longest in times.items():
        print(f"{what:18} {longest:4.0f} ms at most")
    user.window.close_session()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CONFIG", "DATA"):
            os.environ[f"XDG_{kind}_HOME"] = str(Path(scratch, kind))
        main(Path(scratch))
