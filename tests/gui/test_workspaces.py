import subprocess
import sys

import pytest
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QMessageBox

from crowdview.gui import debug, theme, workspaces
from crowdview.gui.actions import Action
from crowdview.gui.canvas.tool import Tool
from crowdview.gui.preferences import preferences
from crowdview.gui.scoring.curve_panel import CurvePanel
from crowdview.gui.shell.common_actions import common_actions
from crowdview.gui.shell.crashes import log_path, report_exceptions
from crowdview.gui.shell.help import KeysDialog
from crowdview.gui.timeline.lane import Lane
from crowdview.gui.workspace import Panel, Workspace
from tests.gui.user import LEFT


@pytest.fixture
def heard(monkeypatch):
    """Adds a workspace that uses every extension point, and lists what reaches it."""
    heard = []

    class Recorder(Tool):
        def press(self, pointer):
            heard.append(tuple(map(round, pointer.at)))

    class Marks(Lane):
        def paint(self, painter, area, axis):
            painter.fillRect(area, QColor("red"))

        def press(self, frame, place):
            heard.append(frame)

    def paint_corner(painter, viewport, scene):
        painter.fillRect(0, 0, 4, 4, QColor("red"))

    def build(session, parent):
        return Workspace(
            "Extra",
            panels=[Panel("Words", lambda: heard.append("panel") or QLabel())],
            overlays=[paint_corner],
            tool=Recorder(),
            actions=[Action("Extra", "Take F", lambda: heard.append("key"), ("F",))],
            lanes=[Marks(parent)],
            technical=False,
        )

    monkeypatch.setattr(workspaces, "WORKSPACES", [debug.build, build])
    monkeypatch.setattr(workspaces, "FIRST_SHOWN", "Debug")
    return heard


def test_a_workspace_has_its_parts_only_while_it_is_in_front(heard, user, scored):
    playhead = scored.playhead
    user.press("F")
    assert (heard, playhead.frame) == ([], 2)

    user.push("Extra")
    user.press("F", "Right")
    user.click(30, 40)
    assert (heard, playhead.frame) == (["panel", "key", (30, 40)], 3)
    assert user.pixels()[1, 1].tolist() == [255, 0, 0]
    assert not user.session_view.legend.isVisible()
    timeline = user.session_view.transport.timeline
    place = timeline.rect().bottomRight()
    place.setX(round(timeline.axis().x(50.5)))
    place.setY(place.y() - 6)
    assert timeline.grab().toImage().pixelColor(place) == QColor("red")
    QTest.mouseClick(timeline, LEFT, pos=place)
    assert heard[-1] == 50

    user.press("Ctrl+1", "F")
    assert (len(heard), playhead.frame) == (4, 51)


def test_f1_lists_the_keys_of_every_workspace(heard, user, numbered_clip):
    user.open(numbered_clip)
    user.press("F1")
    tree = user.shown(KeysDialog).tree
    groups = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    rows = {
        (g.text(0), g.child(n).text(0), g.child(n).text(1))
        for g in groups
        for n in range(g.childCount())
    }
    assert {("Extra", "Take F", "F"), ("Go", "Next frame", "F, Right")} <= rows
    assert ("Flags", "Next flag", "F8") in rows
    assert tree.topLevelItem(0).text(0) == user.session_view.workspace.name


def test_the_workspace_and_the_layout_are_remembered(heard, user, numbered_clip):
    def splitter():
        return user.session_view.canvas.parentWidget().parentWidget()

    user.open(numbered_clip)
    user.push("Extra")
    handle = splitter().handle(1)
    user.drag((1, 50), (-20, 50), handle)
    sizes = splitter().sizes()
    assert sizes[1] > 360
    user.open(numbered_clip)
    assert (user.session_view.workspace.name, splitter().sizes()) == ("Extra", sizes)


def test_labels_open_in_the_last_technical_workspace_even_after_a_crash(user, scored, tmp_path):
    user.press("Ctrl+3", "Ctrl+1")
    assert preferences().value("workspace") == "Annotate"
    user.open(scored.footage.path, tmp_path / "gt.txt")
    assert user.session_view.workspace.name == "Annotate"


def test_the_score_leaves_its_room_to_the_panels_until_there_is_truth(user, numbered_clip):
    user.open(numbered_clip)
    user.press("Ctrl+3")
    assert user.shown(CurvePanel).height() < 120
    user.press("N")
    user.drag((20, 20), (40, 70))
    user.wait(lambda: user.shown(CurvePanel).height() > 200)


def test_no_two_actions_that_go_together_share_a_key(user, numbered_clip):
    user.open(numbered_clip)
    groups = [common_actions(user.session_view)]
    companions = [*user.session_view.scoring.actions, *user.session_view.flags.actions]
    groups += [[*w.actions, *companions] for w in user.session_view.workspaces.values()]
    for actions in groups:
        keys = [key for action in actions for key in action.keys]
        assert len(keys) == len(set(keys))


def test_every_workspace_fits_a_small_screen(user, scored):
    for name in user.session_view.workspaces:
        user.push(name)
        needed = user.window.minimumSizeHint()
        assert needed.width() <= 1366
        assert needed.height() <= 700


def test_the_theme_can_be_chosen(user):
    def lightness():
        return user.window.grab().toImage().pixelColor(5, 100).lightness()

    user.menu("Dark")
    assert (theme.current(), lightness() < 60) == (theme.DARK, True)
    user.menu("System")
    assert (theme.current(), lightness() > 200) == (theme.LIGHT, True)


def test_an_unexpected_exception_is_shown_once_and_logged(user, scored, monkeypatch):
    monkeypatch.setattr(scored.playhead, "play", lambda: 1 / 0)
    with report_exceptions(user.window):
        user.press("Space", "Space")
    assert "ZeroDivisionError" in user.shown(QMessageBox).detailedText()
    assert str(log_path()) in user.dismiss_message()
    assert "ZeroDivisionError" in log_path().read_text()
    user.press("F")
    assert scored.playhead.frame == 2


def test_the_slow_libraries_are_not_imported_before_the_first_frame():
    code = "import sys, crowdview.cli.app, crowdview.gui.shell.application; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "pyqtgraph"} & set(loaded)
