"""A short clip of figures in plain colours, with their tracks."""

import cv2
import numpy as np

from crowdview.footage.images import write_image
from tests.gui.labels import write_mot

RED, GREEN, BLUE, BLACK = (30, 30, 200), (40, 150, 40), (170, 70, 30), (20, 20, 20)
WALKS = {
    5: (RED, BLUE, range(1, 9), 10, 8),
    7: (GREEN, BLACK, range(1, 17), 170, -3),
    30: (RED, BLUE, range(13, 21), 110, 8),
    12: (BLUE, BLACK, range(17, 25), 60, -6),
}
"""By track: top, trousers, frames, first x and pixels a frame. 5 and 30 are one person."""


def box_of(track, frame):
    *_, frames, start, speed = WALKS[track]
    return start + speed * (frame - frames[0]), 12 + 84 * (track == 7), 28, 72


def write_dressed(folder):
    """Returns the footage and a MOT file."""
    (folder / "frames").mkdir(parents=True)
    rows = []
    for frame in range(1, 25):
        image = np.full((180, 220, 3), 140, np.uint8)
        for track, (top, trousers, frames, *_) in WALKS.items():
            if frame in frames:
                x, y, *_ = box = box_of(track, frame)
                cv2.circle(image, (x + 14, y + 6), 6, (120, 150, 200), -1)
                image[y + 12 : y + 39, x + 3 : x + 25] = top
                image[y + 39 : y + 72, [*range(x + 5, x + 13), *range(x + 15, x + 23)]] = trousers
                rows.append((frame, track, box, 0.9))
        write_image(folder / "frames" / f"{frame:03}.png", image)
    return folder / "frames", write_mot(folder / "tracks.txt", rows)
