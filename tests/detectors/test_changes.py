import cv2
import numpy as np
import pytest

from crowdview.detectors.dpm.changes import changed_regions
from crowdview.detectors.dpm.model_file import load_model
from crowdview.detectors.dpm.pyramid import Region

CELL, WIDTH, HEIGHT = 4.0, 400, 300
WHOLE = Region(CELL, 0, 0, 100, 75)


@pytest.fixture(scope="module")
def component():
    return load_model(None).components[0]


def times_scanned(component, people):
    """For each window, with a person-sized patch of foreground in the given windows."""
    foreground = np.zeros((HEIGHT, WIDTH), np.float32)
    for corner in people:
        box = (component.person_boxes[0] + [*corner, 0, 0]) * CELL
        cv2.rectangle(foreground, box.round().astype(int), 1, cv2.FILLED)
    rows, columns, _ = component.root.shape
    times = np.zeros((WHOLE.rows, WHOLE.columns), int)
    for _, x, y, width, height in changed_regions([WHOLE], component, foreground, WIDTH):
        times[y : y + height - rows + 1, x : x + width - columns + 1] += 1
    return times


@pytest.mark.parametrize("seed", range(20))
def test_in_any_crowd_each_persons_windows_are_scanned_once(component, seed):
    people = np.random.default_rng(seed).integers(0, (90, 60), (seed, 2))
    times = times_scanned(component, people)
    assert times.max() == min(seed, 1)
    for person in people:
        assert times[times_scanned(component, [person]) > 0].mean() > 0.8
        assert times[person[1], person[0]] == 1


def test_the_ground_between_two_people_one_above_the_other_is_skipped(component):
    assert not times_scanned(component, [(40, 0), (40, 60)])[25:35].any()
