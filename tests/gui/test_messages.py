import pickle

from crowdview.core.errors import CrowdviewError, advised, message_of, prefixed, window_text
from crowdview.gui.canvas.toasts import Toast
from crowdview.pipeline.settings import Settings


def in_view(user):
    toasts = user.session_view.canvas.findChildren(Toast)
    return [toast.text.text() for toast in toasts if toast.isVisible() and toast.y() >= 0]


def test_warnings_left_standing_hide_no_later_message(user, numbered_clip):
    notes = user.open(numbered_clip).notes
    for text in "abc":
        notes.warn(text)
    notes.say("locked")
    notes.say("locked")
    assert in_view(user) == ["b", "c", "locked"]
    user.session_view.canvas.findChildren(Toast)[-1].hide()
    assert in_view(user) == ["a", "b", "c"]


def test_a_doubt_about_the_files_names_no_option(user, numbered_clip, tmp_path):
    truth, found = tmp_path / "gt.txt", tmp_path / "det.txt"
    truth.write_text("1,1,10,10,20,40,1,-1,-1,-1\n")
    found.write_text("9,-1,10,10,20,40,0.9,-1,-1,-1\n")
    notes = user.open(numbered_clip, truth, [found]).notes
    user.wait(lambda: "share no frame" in notes.all[-1])
    assert notes.all[-1].endswith("import them again with another frame offset.")


def test_a_model_that_the_method_cannot_use_names_no_option(user, numbered_clip):
    user.open(numbered_clip, settings=lambda: Settings("mixture"))
    assert user.dismiss_message().endswith("choose it as the model under Detect > New run.")


def test_advice_for_each_interface_survives_a_pipe_and_a_prefix():
    sent = CrowdviewError(advised("It failed.", command_line="Use --force.", window="Try again."))
    error = pickle.loads(pickle.dumps(sent))
    assert (str(error), window_text(error)) == ("It failed. Use --force.", "It failed. Try again.")
    longer = prefixed("a.txt: ", message_of(error))
    assert (longer, window_text(longer)) == (f"a.txt: {error}", "a.txt: It failed. Try again.")


def test_a_users_text_is_not_reworded(user, numbered_clip):
    notes = user.open(numbered_clip).notes
    notes.say("Saved a (--frame-offset).txt")
    assert notes.all[-1] == "Saved a (--frame-offset).txt"
