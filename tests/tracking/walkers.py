"""Striped figures that walk over plain ground."""

import numpy as np

SIZE = (240, 96)
RED, BLUE = ((40, 40, 210), (60, 60, 60)), ((210, 120, 30), (230, 230, 230))


def box_at(x, y=24.0):
    return np.array([x, y, 20.0, 48.0])


def picture(*figures, wall=None):
    """Each figure is a box and its two colours. A wall hides the columns of a slice."""
    image = np.full((SIZE[1], SIZE[0], 3), 140, np.uint8)
    for box, (shirt, trousers) in figures:
        x, y = np.round(box[:2]).astype(int)
        for top, bottom, inset, colour in ((0, 9, 7, 20), (9, 27, 3, shirt), (27, 48, 5, trousers)):
            image[y + top : y + bottom, max(x + inset, 0) : max(x + 20 - inset, 0)] = colour
    if wall:
        image[:, wall] = (90, 120, 90)
    return image
