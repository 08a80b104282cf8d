from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crowdview
from crowdview.core.boxes import iou
from crowdview.core.parts import PartType
from crowdview.methods.inputs import Forced
from crowdview.methods.nms import FULL_BODY, MIXTURE
from crowdview.methods.overlap import attraction, exclusion
from crowdview.methods.paper import PAPER
from tests.methods.scenes import DETECTOR, WEIGHTS, outcomes, person, question

UPPER, HEAD = PartType.UPPER_BODY, PartType.HEAD_SHOULDER


def decide(asked, **constants):
    return PAPER.decide(asked, replace(PAPER.defaults, **constants))


def test_attraction_and_exclusion_follow_equations_6_and_7():
    hypotheses = question(person(100, 100, 2), person(108, 104, 1, UPPER)).hypotheses
    boxes, weights, other = hypotheses.part_boxes, DETECTOR.part_weights(hypotheses), np.array([1])
    overlap = iou(boxes[0, :, None], boxes[1, None, :5])
    assert attraction(boxes, weights, 0, other)[0] == pytest.approx(
        WEIGHTS[:5] @ overlap.diagonal()
    )
    pair_weights = (WEIGHTS[:, None] + WEIGHTS[:5]) / 2
    assert exclusion(boxes, weights, 0, other)[0] == pytest.approx((pair_weights * overlap).sum())


def test_head_shoulder_needs_a_higher_score():
    trace = decide(question(person(50, 50, 0.1, HEAD), person(300, 50, 0.09)), threshold=0)
    assert outcomes(trace) == ["under-threshold", "accepted"]


def test_suppression_measures_the_suppressed_box():
    small_inside_large = question(person(100, 100, 2), person(105, 110, 1, height=60))
    large_around_small = question(person(100, 100, 1), person(105, 110, 2, height=60))
    assert outcomes(FULL_BODY.decide(small_inside_large, FULL_BODY.defaults))[1] == "suppressed"
    assert outcomes(FULL_BODY.decide(large_around_small, FULL_BODY.defaults))[1] == "accepted"


def test_responses_whose_parts_coincide_merge():
    trace = decide(question(person(100, 100, 2), person(113, 100, 1)))
    assert outcomes(trace) == ["accepted", "merged"]
    assert trace.verdict(2).by == 1


def test_an_upper_body_needs_someone_in_front_of_its_legs():
    behind = person(100, 100, 1, UPPER)
    assert outcomes(decide(question(behind))) == ["not-nominated"]
    assert outcomes(decide(question(behind, person(100, 150, 2)))) == ["accepted", "accepted"]


def test_the_border_can_hide_what_a_detector_lacks():
    at_bottom = question(person(100, 398, 1, UPPER))
    assert outcomes(decide(at_bottom, least_inside=0.6)) == ["accepted"]


def test_the_lowest_person_is_decided_first_whatever_the_scores():
    trace = decide(question(person(100, 50, 3), person(300, 300, 0.5)))
    assert [trace.step(index).subject for index in (4, 5)] == [2, 1]


def test_a_lower_top_with_a_higher_score_is_chosen_instead():
    trace = decide(question(person(100, 100, 0.5), person(100, 106, 1, UPPER)), nomination_cover=0)
    step = trace.step(4)
    assert step.remarks == {2: "best total", 1: "chosen"}
    assert step.columns["total"] == pytest.approx([1 + WEIGHTS[:5].sum(), 0.5 + WEIGHTS.sum()])


def test_a_hidden_head_is_rejected_and_the_sentence_says_by_whom():
    trace = decide(
        question(person(100, 100, 2, height=240), person(125, 150, 1, UPPER, 60)),
        nomination_cover=0,
    )
    assert trace.verdict(2).sentence == "Rejected: 100% of its head is behind #1."
    head = trace.step(trace.verdict(2).step).parts[0]
    assert (head.role, head.visible, head.by) == ("head", False, 1)


def test_one_visible_part_is_too_few():
    asked = question(person(84, 124, 2, height=210), person(100, 100, 1, HEAD, 100))
    trace = decide(asked, nomination_cover=0, hidden_cover=0.4)
    assert outcomes(trace) == ["accepted", "too-few-parts"]


@pytest.mark.parametrize(("parent_score", "outcome"), [(-2, "parent-visible"), (0, "accepted")])
def test_a_visible_parent_must_reach_the_threshold(parent_score, outcome):
    asked = question(person(100, 100, 1, UPPER, others=parent_score))
    assert outcomes(decide(asked, nomination_cover=0)) == [outcome]


def test_forcing_one_out_lets_its_rival_in():
    asked = question(person(100, 100, 2), person(102, 100, 1), forced=Forced(rejected={1}))
    assert outcomes(decide(asked)) == ["forced-out", "accepted"]


people = st.builds(
    person,
    x=st.integers(-20, 200),
    y=st.integers(-40, 200),
    score=st.floats(-1, 2),
    part_type=st.sampled_from(PartType),
    height=st.integers(60, 160),
    others=st.floats(-2, 1),
)


@pytest.mark.parametrize("method", [PAPER, FULL_BODY], ids=lambda method: method.name)
@given(crowd=st.lists(people, max_size=40), forced_in=st.frozensets(st.integers(1, 40), max_size=2))
def test_every_hypothesis_ends_with_one_outcome_in_a_step_that_weighed_it(method, crowd, forced_in):
    trace = method.decide(
        question(*crowd, size=(240, 260), forced=Forced(forced_in)), method.defaults
    )
    steps = [trace.step(index) for index in range(trace.step_count)]
    subjects = [step.subject for step in steps if step.subject]
    assert len(subjects) == len(set(subjects))
    assert not len(trace.undecided())
    for id in trace.hypotheses.id:
        verdict = trace.verdict(id)
        assert verdict.outcome.accepted == (id in trace.detections.id)
        assert verdict.outcome.accepted or id not in forced_in
        assert verdict.step == 0 or id in steps[verdict.step].candidates


def test_a_weak_phantom_in_front_does_not_reject_a_clear_person():
    phantom, clear = person(100, 100, -0.33, height=240), person(125, 150, 1.67, height=60)
    trace = decide(question(phantom, clear))
    assert outcomes(trace) == ["accepted", "accepted"]
    assert "under the paper's threshold" in trace.step(trace.verdict(2).step).sentence


def test_a_weak_person_in_front_does_not_excuse_a_strong_upper_body():
    asked = question(person(100, 100, 1, UPPER), person(100, 150, -0.2))
    assert outcomes(decide(asked)) == ["not-nominated", "accepted"]


def test_a_head_shoulder_under_its_own_threshold_is_kept_under_the_cut_off():
    trace = decide(question(person(100, 100, 0.1, HEAD, others=0)), nomination_cover=0)
    assert trace.detections.score == pytest.approx([-0.1])


@pytest.mark.parametrize("method", [PAPER, FULL_BODY, MIXTURE], ids=lambda method: method.name)
@given(seed=st.integers(0, 9999))
def test_the_result_at_cut_off_0_is_the_result_at_threshold_0(method, seed):
    random = np.random.default_rng(seed)
    rows = random.uniform([0, 0, -1, 0, 60, -1], [200, 200, 1, 6, 160, 0.5], (60, 6))
    asked = question(*rows, size=(240, 300))
    found = method.decide(asked, method.defaults).detections
    strict = method.decide(asked, replace(method.defaults, threshold=0)).detections
    shown = found.take(found.score >= 0)
    assert (shown.id.tolist(), shown.score.tolist()) == (strict.id.tolist(), strict.score.tolist())


def test_weak_responses_overturn_nobody_in_a_real_crowd(real_data):
    def boxes(**changed):
        settings = crowdview.Settings("paper", changed=changed)
        found = crowdview.detect(footage, settings, range(120, 121)).on_frame(120)
        return found.box[found.score >= 0].tolist(), len(found)

    with crowdview.open_footage(real_data / "sequences/pets-s1l1/video.mp4") as footage:
        (shown, count), (strict, strict_count) = boxes(), boxes(threshold=0)
    assert shown == strict
    assert count > strict_count > 10


def test_an_iteration_tells_who_forms_the_group_and_who_excludes_whom():
    people = (
        person(84, 140, 3),
        person(116, 130, 2),
        person(100, 100, 1),
        person(101, 96, 0.5, UPPER),
    )
    trace = decide(question(*people), nomination_cover=0)
    step = trace.step(trace.verdict(3).step)
    (pull,) = [each for each in step.influences if each.kind == "attraction"]
    assert (pull.on, pull.by, pull.amount) == (4, 3, step.columns["attraction"][1])
    assert pull.amount > trace.constants.group_attraction
    pushes = {e.by: e.amount for e in step.influences if e.kind == "exclusion" and e.on == 3}
    assert set(pushes) == {1, 2}
    assert sum(pushes.values()) == pytest.approx(step.columns["exclusion"][0])
