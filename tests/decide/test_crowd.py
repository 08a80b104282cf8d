from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdview.core.boxes import iou
from crowdview.core.detectors import Detector
from crowdview.decide.crowd import CROWD
from crowdview.decide.crowd.search import POINTS, Problem, points_hidden, points_outside, search
from crowdview.decide.prior import SizePrior, learn_prior
from crowdview.decide.question import Forced
from crowdview.decide.scene import Context
from tests.decide.scenes import MODEL, outcomes, person, question


def with_evidence(asked, *evidence):
    """For each hypothesis: what its head and shoulders show, and what all the rest shows."""
    top = MODEL.layout.membership[Detector.HEAD_SHOULDER]
    rows = [np.where(top, upper / top.sum(), rest / (~top).sum()) for upper, rest in evidence]
    scores = (rows - MODEL.components[0].block_bias[0]).astype(np.float32)
    return replace(asked, hypotheses=replace(asked.hypotheses, block_scores=scores))


def decide(asked, **constants):
    return CROWD.decide(asked, replace(CROWD.defaults, **constants))


def test_legs_that_look_wrong_do_not_count_when_someone_hides_them():
    behind, in_front = person(100, 100, 1, Detector.HEAD_SHOULDER), person(90, 135, 2, height=180)
    alone = decide(with_evidence(question(behind), (1.2, -2.5)))
    hidden = decide(with_evidence(question(behind, in_front), (1, 1), (1.2, -2.5)))
    assert outcomes(alone) == ["too-weak"]
    assert outcomes(hidden) == ["accepted", "accepted"]
    assert hidden.detections.detector[0] == Detector.FULL_BODY
    assert hidden.detections.detector[1] != Detector.FULL_BODY


def test_evidence_counts_for_one_person_only():
    asked = question(person(100, 100, 2, height=240), person(120, 150, 1, height=100))
    trace = decide(with_evidence(asked, (1, 1), (0.6, 0.6)))
    assert np.count_nonzero(trace.detections.score > 0.5) == 1


def test_a_size_that_does_not_fit_the_prior_is_dropped_with_the_expected_height():
    asked = question(person(100, 280, 2), person(300, 160, 1, height=240))
    asked = replace(asked, context=Context(SizePrior(20, 0.25)))
    trace = decide(with_evidence(asked, (1, 1), (1, 1)))
    assert outcomes(trace) == ["accepted", "wrong-size"]
    assert "120 px" in trace.verdict(2).sentence


def test_two_readings_of_one_window_can_both_be_forced_in():
    both = person(100, 100, 2), person(100, 100, 1, Detector.UPPER_BODY)
    trace = decide(question(*both, forced=Forced(frozenset({1, 2}))))
    np.testing.assert_allclose(trace.detections.box, [[100, 100, 40, 120]] * 2)


def standing(random, count, height_at):
    feet = random.uniform([0, 200], [700, 560], (count, 2))
    heights = height_at(*feet.T) * random.normal(1, 0.05, count)
    return np.column_stack([feet[:, 0] - heights / 5, feet[:, 1] - heights, 0.4 * heights, heights])


@given(st.integers(0, 999), st.floats(0.1, 0.6))
def test_the_prior_is_learned_despite_false_alarms(seed, slope):
    random = np.random.default_rng(seed)
    people = standing(random, 50, lambda x, y: 10 + slope * y)
    strays = standing(random, 8, lambda x, y: random.uniform(40, 400, len(y)))
    prior = learn_prior(np.r_[people, strays], np.ones(58), certain=2)
    assert prior.height_at(350, 400) == pytest.approx(10 + slope * 400, rel=0.05)
    first, last = prior.foot_rows(10 + slope * 400, (768, 576))
    assert 200 < first < 400 < last


def test_there_is_no_prior_without_a_plane_or_without_people():
    random = np.random.default_rng(0)
    unrelated = standing(random, 60, lambda x, y: np.exp(random.uniform(3.7, 6, len(y))))
    assert learn_prior(unrelated, np.ones(60), certain=2) is None
    assert learn_prior(unrelated[:2], np.ones(2), certain=2) is None


def test_a_clear_person_on_steps_is_allowed_for():
    people = standing(np.random.default_rng(0), 40, lambda x, y: 0.25 * y)
    on_steps = np.array([[300, 80, 48, 120.0]])
    prior = learn_prior(np.r_[people, on_steps], np.r_[np.ones(40), 3], certain=2)
    assert prior.misfit(on_steps + np.array([30, 4, 0, 0]))[0] < 0.1
    assert prior.foot_rows(120, (768, 576))[0] < 200


def worth(problem, members):
    total = 0
    for member in members:
        hidden = int(problem.outside[member])
        for other in members:
            hidden |= points_hidden(problem.boxes, other, member)
        total += problem.base[member] - problem.stake[member] @ [
            hidden >> p & 1 for p in range(POINTS)
        ]
    return total


@given(st.integers(0, 9999))
def test_no_one_person_added_or_removed_explains_the_frame_better(seed):
    random = np.random.default_rng(seed)
    boxes = np.column_stack([random.uniform(0, [110, 50], (10, 2)), np.tile([40.0, 110], (10, 1))])
    evidence = random.normal(0.01, 0.08, (10, POINTS)).astype(np.float32)
    base = evidence.sum(axis=1).astype(float)
    problem = Problem(
        boxes, base, evidence + np.float32(0.0125), points_outside(boxes, 140, 150), 0.55
    )
    members = set(search(problem, np.zeros(10, bool), 0.0, 0.0)[0].tolist())

    def allowed(chosen):
        return all(iou(boxes[a], boxes[b]) <= 0.55 for a, b in combinations(chosen, 2))

    assert allowed(members)
    for other in (members ^ {index} for index in range(10)):
        assert not allowed(other) or worth(problem, other) <= worth(problem, members) + 1e-3


@given(st.integers(0, 9999), st.integers(0, 40))
def test_every_hypothesis_ends_with_one_outcome_in_a_step_that_weighed_it(seed, count):
    random = np.random.default_rng(seed)
    crowd = (
        person(*random.uniform([-20, -30, -1], [200, 200, 2]), index % 6) for index in range(count)
    )
    asked = question(*crowd, size=(240, 260), forced=Forced(frozenset({3}), frozenset({4})))
    trace = decide(with_evidence(asked, *random.normal(0, 0.8, (count, 2))) if count else asked)
    steps = [trace.step(index) for index in range(trace.step_count)]
    assert not len(trace.undecided())
    assert ((trace.detections.score > 0) & (trace.detections.score < 1)).all()
    for id in trace.hypotheses.id:
        verdict = trace.verdict(id)
        assert verdict.outcome.accepted == (id in trace.detections.id)
        assert verdict.outcome.accepted if id == 3 else id != 4 or not verdict.outcome.accepted
        assert verdict.step == 0 or id in steps[verdict.step].candidates
