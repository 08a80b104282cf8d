"""The keys of draw once."""

from crowdview.gui.actions import Action
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.following.follower import Follower


def following_actions(editor: Editor, follower: Follower) -> list[Action]:
    return [
        Action(
            "Track",
            "Follow, or accept the proposal",
            follower.follow_or_accept,
            ("P",),
            "walk",
            "tracks",
            enabled=lambda: editor.selection.has_any() or follower.offer,
            starts_group=True,
            repeats=False,
        ),
        Action(
            "Track",
            "Go to where following stopped",
            follower.go_to_stop,
            ("Shift+P",),
            enabled=lambda: follower.trails,
        ),
    ]
