from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdview.core.boxes import iou
from crowdview.core.detections import Detections
from crowdview.core.parts import PartType
from crowdview.methods.crowd import CROWD
from crowdview.methods.crowd.constants import CALIBRATED_DEFAULTS
from crowdview.methods.crowd.moves import Moves
from crowdview.methods.crowd.search import POINTS, Problem, points_hidden, points_outside, search
from crowdview.methods.inputs import Forced
from crowdview.methods.scene import SceneContext, SceneModel, background_of, thumbnail
from crowdview.methods.size_prior import SizePrior, learn_prior
from tests.methods.scenes import MODEL, outcomes, person, question


def with_evidence(asked, *evidence):
    """For each hypothesis: what its head and shoulders show, and what all the rest shows."""
    top = MODEL.layout.membership[PartType.HEAD_SHOULDER]
    rows = [np.where(top, upper / top.sum(), rest / (~top).sum()) for upper, rest in evidence]
    scores = (rows - MODEL.components[0].block_bias[0]).astype(np.float32)
    return replace(asked, hypotheses=replace(asked.hypotheses, block_scores=scores))


def decide(asked, **constants):
    return CROWD.decide(asked, replace(CROWD.defaults, **constants))


def test_legs_that_look_wrong_do_not_count_when_someone_hides_them():
    behind, in_front = person(100, 100, 1, PartType.HEAD_SHOULDER), person(90, 135, 2, height=180)
    alone = decide(with_evidence(question(behind), (1.2, -2.5)))
    hidden = decide(with_evidence(question(behind, in_front), (1, 1), (1.2, -2.5)))
    assert outcomes(alone) == ["too-weak"]
    assert outcomes(hidden) == ["accepted", "accepted"]
    assert hidden.detections.part_type[0] == PartType.FULL_BODY
    assert hidden.detections.part_type[1] != PartType.FULL_BODY


def test_evidence_counts_for_one_person_only():
    asked = question(person(100, 100, 2, height=240), person(120, 150, 1, height=100))
    trace = decide(with_evidence(asked, (1, 1), (0.6, 0.6)))
    assert np.count_nonzero(trace.detections.score > 0.5) == 1


def test_a_networks_weak_hypothesis_gains_nothing_by_being_hidden():
    def weakest(*others):
        asked = question(person(120, 150, -0.75, height=100), *others)
        plain = Detections.build(
            asked.hypotheses.box, asked.hypotheses.score, id=asked.hypotheses.id
        )
        return CROWD.decide(replace(asked, hypotheses=plain), CALIBRATED_DEFAULTS).detections.score[
            -1
        ]

    assert weakest(person(100, 100, 2, height=240)) == pytest.approx(weakest())


def test_a_size_that_does_not_fit_the_prior_is_dropped_with_the_expected_height():
    asked = question(person(100, 280, 2), person(300, 160, 1, height=240))
    asked = replace(asked, context=SceneContext(SizePrior(20, 0.25)))
    trace = decide(with_evidence(asked, (1, 1), (1, 1)))
    assert outcomes(trace) == ["accepted", "wrong-size"]
    assert "120 px" in trace.verdict(2).sentence


def test_two_readings_of_one_window_can_both_be_forced_in():
    both = person(100, 100, 2), person(100, 100, 1, PartType.UPPER_BODY)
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
    found, *_, made = search(problem, free := np.zeros(10, bool), 0.0, 0.0)
    members = set(found.tolist())

    moves = Moves(Detections.build(boxes, base), {"appearance": base}, problem, made, free, 0.0, 0)
    told = set()
    for number in range(moves.count):
        step = moves.describe(None, number)
        told = told - set(step.groups["removed"] - 1) | set(step.groups["added"] - 1)
        assert step.curve.values[number] == pytest.approx(worth(problem, told), abs=1e-3)
    assert told <= members
    assert worth(problem, members) >= worth(problem, told) - 1e-3
    assert np.all(np.diff(moves.worth) > 0)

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


def clear(asked, **context):
    """Everyone looks alike, and clearly like a person."""
    asked = replace(asked, context=SceneContext(**context))
    return with_evidence(asked, *[(0.5, 0.5)] * len(asked.hypotheses))


GROUND = np.random.default_rng(0).integers(60, 160, (60, 80, 3), np.uint8).repeat(8, 0).repeat(8, 1)


def with_person(x, brightness=1.0):
    image = GROUND.copy()
    image[100:220, x : x + 40] = 0
    return (image * brightness).astype(np.uint8)


@pytest.mark.parametrize("brightness", [1.0, 1.5])
def test_foreground_favours_a_person_over_a_look_alike_in_the_background(brightness):
    scene = SceneModel(background_of([with_person(x) for x in (100, 200, 400)]))
    image = with_person(100, brightness)
    foreground = scene.context(image, thumbnail(image)).foreground
    asked = question(person(100, 100, 2), person(400, 100, 1))
    moving, still = decide(clear(asked, foreground=foreground)).detections.score
    assert moving > decide(clear(asked)).detections.score[0] > still


def test_a_moved_camera_is_not_measured_against_the_background():
    moved = np.roll(GROUND, 50, axis=1)
    assert SceneModel(GROUND).context(moved, thumbnail(moved)).foreground is None


def test_a_doubtful_size_lowers_the_score():
    asked = question(person(100, 280, 2), person(300, 256, 1, height=144))
    fitting, tall = decide(clear(asked, prior=SizePrior(20, 0.25))).detections.score
    assert tall < fitting - 0.02


def test_without_a_scene_the_prior_is_learned_from_the_frame():
    row = [person(60 * n, 150 + 20 * n, 2, height=60 + 6 * n) for n in range(9)]
    asked = with_evidence(
        question(*row, person(500, 0, 1, height=200)), *[(0.5, 0.5)] * 9, (0.1, 0.1)
    )
    assert outcomes(decide(asked)) == ["accepted"] * 9 + ["wrong-size"]


def test_a_box_is_the_mean_of_the_windows_on_its_person():
    trace = decide(clear(question(person(100, 100, 2), person(108, 100, 1))))
    assert outcomes(trace) == ["accepted", "same-person"]
    assert trace.detections.box[0] == pytest.approx([104, 100, 40, 120])


def test_what_the_border_hides_is_no_evidence_but_has_a_cost():
    cut, whole = question(person(100, 410, 1)), question(person(100, 100, 1))
    assert outcomes(decide(with_evidence(whole, (1.2, -2.5)))) == ["too-weak"]
    (free,), (usual,) = (
        decide(with_evidence(cut, (1.2, -2.5)), **cost).detections.score
        for cost in ({"hidden_cost": 0}, {})
    )
    assert usual < free


def test_a_weak_person_is_kept_under_the_cut_off():
    (score,) = decide(with_evidence(question(person(100, 100, 1)), (-0.2, -0.2))).detections.score
    assert score < 0.5


def test_part_detectors_need_a_higher_score():
    asked = question(person(100, 100, -0.7), person(300, 100, -0.8, PartType.UPPER_BODY))
    assert outcomes(decide(clear(asked))) == ["accepted", "under-threshold"]


def test_two_people_replace_one_better_window_between_them():
    asked = question(person(110, 100, 3), person(100, 100, 2), person(120, 100, 1))
    trace = decide(with_evidence(asked, (0.6, 0.6), (0.55, 0.55), (0.55, 0.55)))
    assert trace.detections.id.tolist() == [2, 3]
    addition, exchange = trace.step(2), trace.step(3)
    assert (addition.title, addition.remarks) == ("Addition 1", {1: "added"})
    assert exchange.remarks == {1: "removed", 2: "added", 3: "added"}
    assert "makes way for #2 and #3" in exchange.sentence
    assert exchange.curve.marks.tolist() == [1]
    assert trace.step(0).columns["score"].tolist() == [3, 2, 1]


def test_the_part_type_follows_what_is_visible_and_not_who_responded():
    trace = decide(clear(question(person(100, 100, 1, PartType.LOWER_BODY))))
    assert trace.detections.part_type.tolist() == [PartType.FULL_BODY]
