import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from crowdview.draw.colours import track_colour
from crowdview.gui.debug.tracks_panel import TracksPanel
from tests.gui.debug.support import click_crop, click_item, open_page
from tests.gui.labels import FOUND, FRAMES, MISSED, write_mot, write_truth
from tests.gui.user import LEFT


def area_of(user, track):
    return np.all(user.pixels() == QColor(track_colour(track)).getRgb()[:3], axis=2).sum()


def test_track_errors_are_reached_by_key_timeline_and_gallery(user, numbered_clip, tmp_path):
    rows = [(frame, 5 if frame < 60 else 6, FOUND, 1) for frame in FRAMES]
    rows += [(frame, 7, MISSED, 1) for frame in FRAMES if not 30 <= frame < 33]
    rows += [(frame, 8, (100 + frame / 2, 20, 20, 40), 1) for frame in FRAMES]
    found = write_mot(tmp_path / "tracks.txt", sorted(rows))
    session = user.open(numbered_clip, write_truth(tmp_path / "gt.txt"), [found])
    session.view.switch_to("Debug")
    session.playhead.seek(50)
    assert not area_of(user, 8)
    user.press("Shift+T")
    panel = user.shown(TracksPanel)
    user.wait(lambda: panel.totals.text() == "1 switch, 1 broken track")
    user.settle()
    with_trail = area_of(user, 8)
    user.push("Trails")
    assert 0 < area_of(user, 8) < with_trail

    user.press("K")
    assert (session.playhead.frame, panel.title.text()) == (
        60,
        "Person 1 switches from track 5 to 6",
    )
    user.push("Last found: 59")
    assert (session.playhead.frame, panel.title.text()[:8]) == (59, "Person 1")

    timeline = user.session_view.transport.timeline
    place = QPoint(round(timeline.axis().x(30.5)) + 2, timeline.height() - 6)
    QTest.mouseClick(timeline, LEFT, pos=place)
    user.settle()
    assert (session.playhead.frame, panel.title.text()) == (
        30,
        "Track 7 loses person 2 for 3 frames",
    )

    user.press("W")
    page = open_page(user, "Errors")
    user.push("1 switch\nin tracking", page)
    assert page.gallery.crop(0).caption == "5 \N{RIGHTWARDS ARROW} 6"
    click_crop(user, page.gallery, 0)
    assert (session.playhead.frame, panel.isVisible()) == (60, True)
    assert panel.title.text().startswith("Person 1 switches")


def test_a_track_lists_the_links_that_competed_for_its_box(user, debugging):
    session = debugging("crowd")
    session.playhead.seek(4)
    user.wait(lambda: session.playhead.frame == 4)
    user.press("Shift+T")
    table, found = user.shown(TracksPanel).table, session.scene().hypotheses
    user.wait(lambda: table.links)
    taken = {link.detection: link.track for link in table.links if link.taken}
    assert len(taken) > 3
    assert taken.items() <= dict(zip(found.id, found.track, strict=True)).items()

    everyone, best = table.links, int(found.id[found.score.argmax()])
    session.view.select([pick for pick in session.scene().picks() if pick.id == (4 << 32) + best])
    assert len(table.links) < len(everyone)
    assert best in {link.detection for link in table.links if link.taken}
    before = user.pixels()
    click_item(user, table, table.topLevelItem(0))
    assert not np.array_equal(user.pixels(), before)
