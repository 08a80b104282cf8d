"""Each command takes the truth and returns an `Edit`, which `Project.apply` carries out.

`rows` are boxes from the truth, as `pick`, `along` and `track` return them. What cannot be done
raises `CrowdviewError`.
"""

from crowdview.project.commands.boxes import (
    NEW_TRACK,
    add,
    add_region,
    adopt,
    copy,
    delete,
    move,
    paste,
    propagate,
    snap,
)
from crowdview.project.commands.building import combine
from crowdview.project.commands.fields import (
    mark_checked,
    set_class,
    set_hidden,
    set_ignore,
    set_locked,
    set_occluded,
    set_region,
    set_visibility,
    set_visible_box,
)
from crowdview.project.commands.tracks import (
    fill_gaps,
    merge,
    split,
    swap,
    thin,
    toggle_keyframe,
    toggle_outside,
)

__all__ = [
    "NEW_TRACK",
    "add",
    "add_region",
    "adopt",
    "combine",
    "copy",
    "delete",
    "fill_gaps",
    "mark_checked",
    "merge",
    "move",
    "paste",
    "propagate",
    "set_class",
    "set_hidden",
    "set_ignore",
    "set_locked",
    "set_occluded",
    "set_region",
    "set_visibility",
    "set_visible_box",
    "snap",
    "split",
    "swap",
    "thin",
    "toggle_keyframe",
    "toggle_outside",
]
