import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.evaluate import Evaluation, match_labels
from crowdview.evaluate.breakdown import OF_PEOPLE, by_crowding, by_height, by_visibility
from crowdview.evaluate.overlaps import estimated_visibility, labelled_visibility
from crowdview.evaluate.report import break_down
from tests.evaluate.cases import ELSEWHERE, at, labels, random_crowd


def test_nearer_boxes_hide_further_ones_and_overlapping_covers_count_once():
    truth = labels(at(0), (20, 50, 40, 100), (10, 75, 40, 100), at(0), frame=[1, 1, 1, 2])
    expected = [1 - 0.25 - 0.0625, 1 - 0.75 * 0.75, 1, 1]
    assert estimated_visibility(truth.boxes) == pytest.approx(expected, abs=0.02)


def test_a_visible_box_gives_visibility():
    assert labelled_visibility(labels(at(0), visible_box=[(0, 0, 40, 30)]).boxes).tolist() == [0.3]


def test_only_unlabelled_visibility_is_estimated():
    truth = labels(at(0), (0, 10, 40, 100), at(200), visibility=[np.nan, 1, 0.6])
    breakdown = by_visibility(match_labels(truth, labels((0, 10, 40, 100))))
    assert breakdown.estimated == 1
    assert [group.recall for group in breakdown.groups] == [0, None, 0, 1]


def test_a_false_alarm_counts_against_its_own_height():
    small = (200, 0, 12, 30)
    detections = labels(ELSEWHERE, at(0), small, score=[3, 2, 1])
    groups = by_height(match_labels(labels(at(0), small), detections)).groups
    assert [group.ap for group in groups] == [1, None, 0.5, None]
    assert [group.precision for group in groups] == [1, None, 0.5, None]


def test_crowding_counts_overlapping_people():
    truth = labels(at(0), at(25), at(50), at(200), at(205), ignore=[0, 0, 0, 0, 1])
    groups = by_crowding(match_labels(truth, labels())).groups
    assert [group.people for group in groups] == [1, 2, 1, 0]


def test_by_an_attribute_of_the_detections():
    kinds = [{"detector": "full-body"}, {"detector": "upper-body"}, {"detector": "upper-body"}]
    detections = labels(at(0), ELSEWHERE, at(100), score=[3, 2, 1], attributes=kinds)
    matches = match_labels(labels(at(0), at(100)), detections)
    found = [(g.name, g.recall, g.precision, g.ap) for g in break_down(matches, "detector").groups]
    assert found == [("full-body", 0.5, 1, 0.5), ("upper-body", 0.5, 0.5, 0.25)]
    with pytest.raises(CrowdviewError, match="crowding, detector"):
        break_down(matches, "colour")


@pytest.mark.parametrize("by", OF_PEOPLE)
def test_groups_add_up_to_the_whole(by):
    matches = match_labels(*random_crowd(1))
    whole, groups = Evaluation.of(matches), break_down(matches, by, 0.5).groups
    assert sum(group.people for group in groups) == whole.people
    assert sum(group.true_positives for group in groups) == whole.at(0.5).true_positives
