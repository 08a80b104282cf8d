from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from crowdview.gui.shell.help import KeysDialog
from tests.gui.user import LEFT, NO_KEYS


def test_a_key_is_rebound_taken_from_its_owner_remembered_and_reset(user, numbered_clip):
    user.open(numbered_clip)
    user.press("F1")
    dialog = user.shown(KeysDialog)
    QTest.keyClicks(dialog.search, "last frame")
    (item,) = dialog.tree.findItems("Last frame", Qt.MatchFlag.MatchRecursive)
    QTest.mouseClick(
        dialog.tree.viewport(), LEFT, NO_KEYS, dialog.tree.visualItemRect(item).center()
    )
    QTest.keyClick(dialog.key, Qt.Key.Key_F)
    user.wait(lambda: item.text(1) == "F")
    assert "Next frame" in dialog.message.text()
    dialog.close()
    user.press("End", "Right")
    assert user.session.playhead.frame == 2
    user.press("F")
    assert user.session.playhead.frame == 120

    user.open(numbered_clip)
    user.press("F")
    assert user.session.playhead.frame == 120
    user.press("F1")
    user.push("Reset all")
    user.shown(KeysDialog).close()
    user.press("Home", "F")
    assert user.session.playhead.frame == 2
