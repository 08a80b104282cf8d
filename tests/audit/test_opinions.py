import json
from dataclasses import replace

import numpy as np
import pytest
import typer

from crowdview.audit.background import BackgroundCheck
from crowdview.audit.ranking import audit
from crowdview.cli.app import app
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.footage import open_footage
from crowdview.formats import write_labels

FRAMES = np.arange(1, 121)


def standing(scores):
    """One person for each left edge, on every frame."""
    lefts = np.repeat(list(scores), 120)
    boxes, score = [(x, 25, 20, 45) for x in lefts], np.repeat(list(scores.values()), 120)
    return Labels(BoxTable.build(np.tile(FRAMES, len(scores)), boxes, track=lefts, score=score))


@pytest.fixture
def findings(numbered_clip):
    with open_footage(numbered_clip) as footage:
        yield lambda truth, *runs: audit(truth, runs, BackgroundCheck(footage))


def test_agreement_ranks_higher_and_each_error_is_listed_once(numbered_clip, tmp_path, capsys):
    files = {"gt": {10: 1}, "a": {10: 0.9, 50: 0.9, 90: 0.7}, "b": {10: 0.9, 91: 0.7, 140: 0.5}}
    for name, scores in files.items():
        write_labels(standing(scores), tmp_path / f"{name}.txt", "mot")

    def listed(*names):
        runs = [f"--detections={tmp_path / name}.txt" for name in names]
        app(
            ["audit", str(numbered_clip), str(tmp_path / "gt.txt"), "--json", *runs],
            standalone_mode=False,
        )
        findings = json.loads(capsys.readouterr().out)["findings"]
        return [(round(each["box"][0], -1), "agrees" in each["reason"]) for each in findings]

    assert listed("a") == listed("a", "a") == [(50, False), (90, False)]
    first, *rest = listed("a", "b")
    assert (first, sorted(rest)) == ((90, True), [(50, False), (140, False)])


def test_the_command_lists_chosen_kinds_and_says_which_are_likely(numbered_clip, tmp_path, capsys):
    for name, scores in {"gt": {10: 1, 130: 1}, "det": {10: 0.9, 50: 0.9, 90: 0.3}}.items():
        write_labels(standing(scores), tmp_path / f"{name}.txt", "mot")
    files = [str(numbered_clip), str(tmp_path / "gt.txt"), f"--detections={tmp_path}/det.txt"]
    app(["audit", *files, "--kind=unlabelled"], standalone_mode=False)
    lines = [line.split()[1:3] for line in capsys.readouterr().out.splitlines()]
    assert lines == [["likely", "Unlabelled"], ["hint", "Unlabelled"]]
    with pytest.raises(typer.BadParameter, match="'gaps' is not one of unlabelled"):
        app(["audit", *files, "--kind=gaps"], standalone_mode=False)


def test_a_detector_that_sees_the_labelled_person_lifts_the_doubt(findings):
    truth, blind = standing({10: 1, 90: 1}), standing({10: 0.9})
    (alone,) = findings(truth, blind)
    assert (alone.kind, findings(truth, blind, truth)) == ("on_nobody", [])
    elsewhere = replace(truth, covered=FRAMES[:0])
    assert findings(truth, blind, elsewhere)[0].weight == alone.weight


def test_a_second_detection_of_a_labelled_person_is_nobody_new(findings):
    assert findings(standing({50: 1}), standing({50: 0.9, 52: 0.6})) == []
    (beside,) = findings(standing({50: 1}), standing({50: 0.9, 59: 0.6}))
    assert beside.kind == "unlabelled"


def test_a_detector_that_matches_the_truth_poorly_has_less_of_a_say(findings):
    truth = standing({10: 1, 40: 1, 70: 1})
    good, poor = standing({10: 0.9, 40: 0.9, 70: 0.9}), standing({130: 0.9})
    silent = replace(good, covered=FRAMES[:1])

    def weight(*runs):
        return sum(each.weight for each in findings(truth, *runs) if each.kind == "unlabelled")

    assert weight(poor, silent) < weight(poor) / 4
