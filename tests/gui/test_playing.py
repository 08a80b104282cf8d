import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from crowdview.footage.cache import FrameCache
from crowdview.footage.images import write_image
from crowdview.footage.video import Video
from crowdview.gui.files.request import OpenRequest, open_request
from tests.footage.clips import number_of, numbered_image


def number_on_screen(user):
    width, height = user.session.playhead.still.image.shape[1::-1]
    start, end = user.on_canvas(0, 0), user.on_canvas(width, height)
    return number_of(user.pixels()[start.y() : end.y(), start.x() : end.x()])


def test_opens_paused_and_keys_reach_the_exact_frame_without_a_click(user, numbered_clip):
    session = user.open(numbered_clip)
    assert user.window.windowTitle() == "clip.mp4 - crowdview"
    assert not session.playhead.playing
    for keys, frame in [
        ("", 1),
        ("F Right", 3),
        ("V V V", 33),
        ("D Left", 31),
        ("C", 21),
        ("End F", 120),
        ("Home D", 1),
    ]:
        user.press(*keys.split())
        assert number_on_screen(user) == user.session_view.transport.frame_box.value() == frame


def test_a_typed_frame_is_shown_and_the_keys_then_work_again(user, numbered_clip):
    user.open(numbered_clip)
    user.press("Ctrl+G", "5", "1", "Return")
    assert user.session_view.transport.clock.text() == "0:00:02.00"
    user.press("F")
    assert number_on_screen(user) == 52


@pytest.mark.parametrize(
    ("keys", "expected"), [("End C", range(111, 121)), ("V Shift+Space", range(10, 0, -1))]
)
def test_playing_shows_every_frame_and_stops_at_the_end(user, numbered_clip, keys, expected):
    playhead, seen = user.open(numbered_clip).playhead, []
    user.press(*keys.split())
    playhead.moved.connect(lambda: seen.append(number_of(playhead.still.image)))
    user.press("Space")
    user.wait(lambda: not playhead.playing)
    assert seen == list(expected)


def test_pausing_holds_the_frame(user, numbered_clip, qtbot):
    playhead = user.open(numbered_clip).playhead
    QTest.keyClick(user.session_view.canvas, Qt.Key.Key_Space)
    user.wait(lambda: playhead.frame > 2)
    QTest.keyClick(user.session_view.canvas, Qt.Key.Key_Space)
    frame = playhead.frame
    qtbot.wait(150)
    assert number_on_screen(user) == frame < 120


def test_scrubbing_decodes_only_the_first_and_the_latest_request(user, numbered_clip, monkeypatch):
    user.open(numbered_clip)
    decoded, read = [], FrameCache.read
    monkeypatch.setattr(FrameCache, "read", lambda s, n: decoded.append(n) or read(s, n))
    timeline = user.session_view.transport.timeline
    start, end = (round(timeline.axis().x(frame + 0.5)) for frame in (10, 90))
    user.drag((start, 30), (end, 30), timeline)
    assert number_on_screen(user) == decoded[-1] == 90
    assert len(decoded) < 11


def test_the_first_frame_is_shown_before_the_index_is_made(user, numbered_clip, monkeypatch):
    indexed, count = threading.Event(), Video.frame_count.fget
    monkeypatch.setattr(Video, "frame_count", property(lambda s: indexed.wait() and count(s)))
    user.window.show_footage(open_request(OpenRequest(numbered_clip, settings=None)))
    user.wait(user.session_view.canvas.isVisible)
    QTest.keyClick(user.session_view.canvas, Qt.Key.Key_V)
    shown = number_on_screen(user)
    indexed.set()
    user.settle()
    assert (shown, number_on_screen(user)) == (1, 11)


def test_the_wheel_zooms_the_timeline_which_then_follows_the_frame(user, numbered_clip):
    user.open(numbered_clip)
    timeline = user.session_view.transport.timeline
    user.wheel(timeline, QPoint(round(timeline.axis().x(60.5)), 30), 4)
    assert 40 < timeline.axis().first < 60 < timeline.axis().last < 80
    user.press("End")
    assert timeline.axis().last == 120


def test_zoom_keeps_the_point_under_the_mouse_and_a_drag_pans(user, numbered_clip):
    camera = user.open(numbered_clip).camera
    fitted, point = camera.viewport(), user.on_canvas(150, 30)
    user.wheel(user.session_view.canvas, point, 3)
    assert camera.viewport().scale > 1.9 * fitted.scale
    assert (user.on_canvas(150, 30) - point).manhattanLength() <= 2
    target = user.on_canvas(160, 40)
    user.drag((150, 30), (160, 40))
    assert (user.on_canvas(150, 30) - target).manhattanLength() <= 2
    user.press("0")
    assert camera.viewport() == fitted


def test_images_of_different_sizes_each_fit(user, tmp_path):
    for number, size in ((1, (192, 96)), (2, (120, 400))):
        write_image(tmp_path / f"{number}.png", numbered_image(number, size))
    user.open(tmp_path)
    user.press("F")
    assert number_on_screen(user) == 2
    assert np.isclose(user.on_canvas(0, 400).y(), user.session_view.canvas.height(), atol=1)
