import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.evaluate import evaluate
from tests.evaluate.cases import ELSEWHERE, at, labels, random_crowd, walking_crowd


def test_a_late_stray_costs_precision_but_no_ap():
    evaluation = evaluate(labels(at(0)), labels(at(0), ELSEWHERE, score=[0.9, 0.8]))
    assert evaluation.ap == 1
    assert [evaluation.at(cutoff).precision for cutoff in (0.8, 0.81)] == [0.5, 1]
    assert evaluation.at(0.91).missed == 1


@pytest.mark.parametrize("seed", range(5))
def test_no_cutoff_beats_the_best_f1(seed):
    evaluation = evaluate(*random_crowd(seed))
    assert evaluation.best_f1().f1 == max(evaluation.at(score).f1 for score in evaluation.scores)


def test_a_thinned_curve_lies_on_the_full_one_and_ends_with_it():
    evaluation = evaluate(*walking_crowd(2000))
    full, thin = evaluation.curve, evaluation.thinned_curve(100)
    rows = thin.true_positives + thin.false_positives - 1
    assert 90 < len(thin) <= 100
    assert rows[-1] == len(full) - 1
    assert np.array_equal(thin.true_positives, full.true_positives[rows])
    assert [evaluation.at(score).recall for score in thin.scores] == thin.recall.tolist()


def test_only_frames_that_are_chosen_labelled_and_analysed_are_scored():
    truth = labels(*[at(0)] * 9, frame=range(1, 10), covered=[1, 2, 3, 4, 5, 7, 9])
    detections = labels(at(0), at(0), frame=[3, 6], covered=range(2, 9))
    evaluation = evaluate(truth, detections, frames=range(1, 100, 2))
    assert evaluation.description == "paper protocol, IoU 0.5, 3 frames from 3 to 7"
    point = evaluation.at()
    assert (point.true_positives, point.false_positives, point.missed) == (1, 0, 2)


def test_frames_without_rows_count_as_labelled_and_analysed():
    evaluation = evaluate(labels(at(0), at(0), frame=[2, 4]), labels(at(0), at(0), frame=[2, 10]))
    assert evaluation.frames_text == "frames 1 to 10"
    assert (evaluation.at().recall, evaluation.at().fppi) == (0.5, 0.1)


def test_far_too_many_frames_are_refused_unless_some_are_chosen():
    truth = labels(at(0), at(0), frame=[1, 10**8])
    with pytest.raises(CrowdviewError, match="--frames"):
        evaluate(truth, truth)
    assert evaluate(truth, truth, frames=range(1, 5)).ap == 1


@pytest.mark.parametrize("covered", [None, range(1, 5)])
@pytest.mark.parametrize("frames", [[4, 1, 1, 99], np.array([1, 4]), range(4, 0, -3)])
def test_frames_may_be_listed_in_any_order(frames, covered):
    truth = labels(*[at(0)] * 4, frame=range(1, 5), covered=covered)
    assert evaluate(truth, truth, frames=frames).frames.tolist() == [1, 4]


@pytest.mark.parametrize("frames", [[0, 1], [1.5], range(3)])
def test_frames_that_cannot_exist_are_refused(frames):
    with pytest.raises(CrowdviewError, match="counted from 1"):
        evaluate(labels(at(0)), labels(at(0)), frames=frames)


def test_an_evaluation_prints_its_figure_and_what_it_covers():
    assert repr(evaluate(labels(at(0), at(100)), labels(at(0)))) == (
        "<Evaluation: AP 0.5000; people 2, detections 1; paper protocol, IoU 0.5, frame 1>"
    )
    assert "no truth" in repr(evaluate(labels(), labels(at(0))))
