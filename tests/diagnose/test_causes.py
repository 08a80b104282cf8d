from dataclasses import replace

import numpy as np
import pytest

from crowdview.core.detections import FrameResult
from crowdview.core.parts import PartType
from crowdview.core.table import BoxTable
from crowdview.diagnose.causes import ScoredFrame, why_false, why_missed
from crowdview.diagnose.differences import compare_detections
from crowdview.evaluate import PROTOCOLS
from crowdview.evaluate.matching import match
from crowdview.methods.crowd import CROWD
from crowdview.methods.crowd.constants import CALIBRATED_DEFAULTS
from crowdview.methods.scene import SceneContext
from crowdview.methods.size_prior import SizePrior
from crowdview.pipeline.settings import Settings
from tests.methods.scenes import person, question


def evidence(people, truth, method="paper", model="dpm", **constants):
    settings = Settings(method, model, changed=constants)
    trace = settings.method.decide(question(*people), settings.constants)
    found = FrameResult(1, trace.detections).table()
    matches = match(BoxTable.build(1, truth), found, np.array([1]), PROTOCOLS["paper"])
    return ScoredFrame(matches, 0.0, trace)


def box(x, y, height=120):
    return [x, y, height / 3, height]


@pytest.mark.parametrize(
    ("people", "truth", "label", "hypothesis", "words"),
    [
        (
            [person(100, 100, -0.3)],
            [box(100, 100)],
            "Under the cut-off, by appearance",
            1,
            "-0.30, under 0.00",
        ),
        ([person(100, 100, 1)], [box(100, 100), box(106, 100)], "Match taken", 1, "IoU 0.74"),
        ([person(100, 100, 1)], [box(118, 100)], "Badly placed", 1, "IoU of 0.38"),
        ([], [box(100, 100, 20)], "Outside the sizes searched", 0, "20 px tall"),
        ([], [box(100, 100)], "Under the threshold", 0, "Nothing scores"),
        ([person(9, 9, 1, PartType.UPPER_BODY)], [box(9, 9)], "Not nominated", 1, "upper body"),
        (
            [person(100, 100, 2, height=240), person(110, 110, 1, height=90)],
            [box(110, 110, 90)],
            "Suppressed",
            2,
            "#2",
        ),
    ],
)
def test_a_miss_has_its_cause(people, truth, label, hypothesis, words):
    known = evidence(people, truth)
    (missed,) = np.flatnonzero(known.matches.missed(0))
    cause = why_missed(known, missed)
    assert (cause.label, cause.hypothesis) == (label, hypothesis)
    assert words in cause.sentence


def crowd_cause(people, lowered=1.0, **context):
    """Of the last person, when a tracker has multiplied all scores by `lowered`."""
    asked = question(*people, context=SceneContext(**context))
    plain = replace(asked.hypotheses, block_scores=np.empty((len(people), 0)))
    trace = CROWD.decide(replace(asked, hypotheses=plain), CALIBRATED_DEFAULTS)
    found = FrameResult(1, replace(trace.detections, score=lowered * trace.detections.score))
    truth = BoxTable.build(1, plain.box)
    matches = match(truth, found.table(), np.array([1]), PROTOCOLS["paper"])
    return why_missed(ScoredFrame(matches, 0.5, trace), len(people) - 1)


def test_a_low_score_is_blamed_on_the_term_that_lowered_it():
    fair = person(120, 150, 0.1, height=100)
    hidden = crowd_cause([person(100, 100, 2, height=240), fair])
    assert hidden.label == "Under the cut-off, by occlusion"
    assert "Without #1 it would gain 0.55 more" in hidden.sentence
    assert crowd_cause([person(120, 150, -0.3)]).label.endswith("by appearance")
    assert crowd_cause([fair], prior=SizePrior(50, 0)).label.endswith("by size")
    assert crowd_cause([fair], foreground=np.zeros((48, 64), "f4")).label.endswith("by foreground")
    assert crowd_cause([fair], lowered=0.5).label.endswith("by the tracker")

    rescored = evidence(
        [person(9, 9, 0.1, PartType.HEAD_SHOULDER, others=0)], [box(9, 9)], nomination_cover=0
    )
    assert why_missed(rescored, 0).label.endswith("by rescoring")


def test_the_size_prior_is_blamed_only_where_it_disagrees():
    known = evidence([], [box(100, 100), box(300, 340, 60)])
    known.trace.prior = SizePrior(60, 0)
    assert "expects 60 px" in why_missed(known, 0).sentence
    assert why_missed(known, 1).label == "Under the threshold"
    assert why_missed(replace(known, trace=None), 0).label == "Not detected"

    lenient = evidence([], [box(100, 100)], "crowd", "network")
    lenient.trace.prior = known.trace.prior
    assert why_missed(lenient, 0).label == "Under the threshold"


def test_a_false_alarm_has_its_cause():
    people = [person(100, 100, 3), person(108, 100, 2), person(125, 100, 1), person(400, 9, 0.5)]
    known = evidence(people, [box(100, 100)], "full-body", suppression_overlap=1)
    labels = [why_false(known, row, filled=False).label for row in (1, 2, 3)]
    assert labels == ["Duplicate", "Badly placed", "Nobody labelled there"]
    assert why_false(known, 3, filled=True).label == "Filled in by the tracker"


def test_changes_go_by_overlap_and_not_by_id():
    before = question(person(0, 0, 3), person(100, 0, 2), person(200, 0, 1)).hypotheses
    after = question(
        person(300, 0, 5), person(100, 0, 4), person(208, 0, 3), person(0, 0, -1)
    ).hypotheses
    changes = compare_detections(before, after, cutoff=0)
    assert [b[:, 0].tolist() for b in (changes.added, changes.lost, changes.altered)] == [
        [300],
        [0],
        [208],
    ]
    assert compare_detections(before, before, 0).summary == "no change"
