"""A few raw boxes in a file, and what a method makes of them."""

import crowdview
from crowdview import Settings

FRAMES = 6
UNTRACKED = {"longest_gap": 0}


def write_raw(path, scores=(0.9, 0.8, 0.7), frames=range(1, FRAMES + 1)):
    """On each frame: a walker, a double of them with an IoU of 2/3, and someone apart."""
    rows = [
        f"{frame},-1,{x + 2 * frame + 1},41,30,80,{score}\n"
        for frame in frames
        for x, score in zip((20, 26, 150), scores, strict=True)
    ]
    path.write_text("".join(rows))
    return path


def table(clip, raw, method="nms", **changed):
    settings = Settings(method, candidates=raw, changed=changed)
    return crowdview.run_table(crowdview.detect(clip, settings))
