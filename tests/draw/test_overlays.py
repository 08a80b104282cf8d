import numpy as np
import pytest
from PySide6.QtGui import QColor

from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.draw.colours import NO_TYPE, TYPE_COLOURS
from crowdview.draw.pictures import LabelPainter, painted
from crowdview.draw.scene import Pick, Scene
from crowdview.pipeline.runs import ImportedRun, score_range

pytestmark = pytest.mark.usefixtures("qapp")

COLOUR = QColor(TYPE_COLOURS[NO_TYPE]).getRgb()[2::-1]


def grey(height=200, width=301):
    return np.full((height, width, 3), 90, np.uint8)


def boxes(*lefts, **columns):
    return BoxTable.build(1, [(left, 40, 40, 120) for left in lefts], **columns)


def share_of_left_edge(image, left, colour):
    return (image[45:155, left] == colour).all(axis=1).mean()


def test_line_style_tells_hits_false_alarms_and_misses_apart():
    run = ImportedRun("", Labels(boxes(10, 150, 220, score=[0.9, 0.8, 0.1])))
    image = LabelPainter(Labels(boxes(10, 80)), run, 0.5)(1, grey())
    assert share_of_left_edge(image, 10, COLOUR) == 1
    assert 0.3 < share_of_left_edge(image, 150, COLOUR) < 0.7
    assert 0.3 < share_of_left_edge(image, 80, (255, 255, 255)) < 0.7
    assert np.array_equal(image[:, 210:], grey()[:, 210:])


def test_boxes_keep_their_place_on_a_large_frame_and_may_reach_far_outside():
    table = BoxTable.build(1, [(1000, 700, 100, 300), (-1e9, 1200, 2e9, 1e9)], score=1)
    image = painted(grey(1440, 2560), Scene(1, detections=table))
    assert np.flatnonzero((image[800] == COLOUR).all(axis=1))[:4].tolist() == [998, 999, 1000, 1001]
    assert (image[1200] == COLOUR).all()


def test_a_box_inside_another_is_picked_first():
    table = BoxTable.build(1, [(0, 0, 100, 100), (40, 40, 10, 10)])
    assert Scene(1, table).picks((45, 45)) == [Pick("truth", 2), Pick("truth", 1)]


@pytest.mark.parametrize(
    ("scores", "cutoff"),
    [([0.1, 0.9], 0.5), ([0.1, 0.3], 0), ([-1, 2], 0), ([-3, -1], -3), ([20, 90], 20), ([], 0.5)],
)
def test_the_first_cut_off_suits_the_scores_and_never_hides_them_all(scores, cutoff):
    assert score_range(np.array(scores, float)).cutoff == cutoff
