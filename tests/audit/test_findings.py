import json
from dataclasses import replace

import numpy as np
import pytest

from crowdview.audit.backdrop import Backdrop
from crowdview.audit.ranking import audit
from crowdview.core.boxes import iou
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.footage import open_footage
from crowdview.formats import write_labels
from tests.jobs.stage import figure, film, picture

FRAMES = np.arange(1, 41)
PLACES = {1: [(10 + 5 * f, 4) for f in FRAMES], 2: [(215 - 5 * f, 92) for f in FRAMES]}


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    pictures = (picture(*places) for places in zip(*PLACES.values(), strict=True))
    return film(tmp_path_factory.mktemp("audit") / "video.mp4", pictures)


def walkers(**columns):
    boxes = [(*place, *figure().shape[1::-1]) for places in PLACES.values() for place in places]
    return BoxTable.build(np.tile(FRAMES, 2), boxes, track=np.repeat([1, 2], 40), **columns)


def findings(video, truth):
    with open_footage(video) as footage:
        return audit(Labels(truth), [Labels(walkers(score=0.95))], Backdrop(footage))


def stretch(table):
    return (table.track == 1) & (table.frame >= 15) & (table.frame <= 26)


def moved(table):
    return replace(table, box=table.box + np.outer(stretch(table), [18, 0, 0, 0]))


def test_correct_truth_has_no_findings(video):
    assert findings(video, walkers()) == []


@pytest.mark.parametrize(
    ("spoil", "kinds", "first", "last"),
    [
        (lambda t: t.take(t.track == 2), {"unlabelled"}, 1, 40),
        (lambda t: t.take(~stretch(t)), {"gap"}, 15, 26),
        (lambda t: t.take((t.track == 2) | (t.frame > 14)), {"late_start"}, 1, 14),
        (lambda t: t.take((t.track == 2) | (t.frame < 27)), {"early_stop"}, 27, 40),
        (moved, {"off_person", "jump"}, 15, 26),
    ],
)
def test_one_finding_covers_the_whole_stretch_of_an_error(video, spoil, kinds, first, last):
    best = findings(video, spoil(walkers()))[0]
    assert best.kind in kinds
    assert best.frames[[0, -1]] == pytest.approx([first, last], abs=1)


def test_the_command_finds_an_unlabelled_person_from_the_footage(crowdview, video, tmp_path):
    truth = walkers()
    write_labels(Labels(truth.take(truth.track == 2)), tmp_path / "gt.txt", "mot")
    finished = crowdview("audit", video, tmp_path / "gt.txt", "--json")
    best = json.loads(finished.stdout)["findings"][0]
    assert best["kind"] == "unlabelled"
    assert iou(np.array(best["box"]), truth.on_frame(best["frame"]).box[0]) > 0.5
