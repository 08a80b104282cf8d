import ast
import re
from pathlib import Path

import crowdview
from crowdview.gui.canvas.toasts import Toast
from crowdview.gui.wording import IN_THE_WINDOW


def in_view(user):
    toasts = user.desk.canvas.findChildren(Toast)
    return [toast.text.text() for toast in toasts if toast.isVisible() and toast.y() >= 0]


def test_warnings_left_standing_hide_no_later_message(user, numbered_clip):
    notes = user.open(numbered_clip).notes
    for text in "abc":
        notes.warn(text)
    notes.say("locked")
    notes.say("locked")
    assert in_view(user) == ["b", "c", "locked"]
    user.desk.canvas.findChildren(Toast)[-1].hide()
    assert in_view(user) == ["a", "b", "c"]


def test_a_doubt_about_the_files_names_no_option(user, numbered_clip, tmp_path):
    truth, found = tmp_path / "gt.txt", tmp_path / "det.txt"
    truth.write_text("1,1,10,10,20,40,1,-1,-1,-1\n")
    found.write_text("9,-1,10,10,20,40,0.9,-1,-1,-1\n")
    notes = user.open(numbered_clip, truth, [found]).notes
    user.wait(lambda: "share no frame" in notes.all[-1])
    assert notes.all[-1].endswith("import them again with another frame offset.")


def test_every_reworded_phrase_is_still_in_a_message():
    sources = [p for p in Path(crowdview.__file__).parent.rglob("*.py") if "gui" not in p.parts]
    texts = [
        node.value
        for source in map(Path.read_bytes, sources)
        if re.search(rb"--\w", source)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert [phrase for phrase in IN_THE_WINDOW if not any(phrase in text for text in texts)] == []
