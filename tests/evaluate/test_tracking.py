import motmetrics
import numpy as np
import pytest

from crowdview.core.boxes import iou
from crowdview.evaluate import match_labels
from crowdview.evaluate.tracking import TrackScore, score_tracks
from crowdview.formats import read_labels
from tests.evaluate.cases import ELSEWHERE, at, labels


def assert_equals_motmetrics(truth, tracks):
    events = motmetrics.MOTAccumulator()
    for frame in np.union1d(truth.boxes.frame, tracks.boxes.frame):
        people, found = truth.boxes.on_frame(frame), tracks.boxes.on_frame(frame)
        overlap = iou(people.box[:, None], found.box[None])
        events.update(
            people.track, found.track, np.where(overlap < 0.5, np.nan, 1 - overlap), frame
        )
    names = ["mota", "idf1", "num_switches"]
    theirs = motmetrics.metrics.create().compute(events, metrics=names, return_dataframe=False)
    ours = score_tracks(match_labels(truth, tracks))
    assert ours.identity_switches > 0
    assert [ours.mota, ours.idf1, ours.identity_switches] == pytest.approx(
        [theirs[n] for n in names]
    )


@pytest.mark.parametrize("name", ["TUD-Campus", "TUD-Stadtmitte"])
def test_real_tracks(real_data, name):
    folder = real_data / "formats/mot15" / name
    files = ("gt/gt.txt", "tracker_result.txt")
    assert_equals_motmetrics(*(read_labels(folder / file).labels for file in files))


@pytest.mark.parametrize("seed", range(6))
def test_random_crossing_tracks(seed):
    random = np.random.default_rng(seed)
    frame, track = np.divmod(np.arange(25 * 8), 8)
    xs = (random.uniform(0, 120, 8) + random.normal(0, 6, (25, 8)).cumsum(axis=0)).ravel()

    def sample(xs, track):
        kept = random.random(len(xs)) < 0.85
        return labels(*map(at, xs[kept]), frame=frame[kept] + 1, track=track[kept])

    renamed = (track + frame // 9) % 11
    assert_equals_motmetrics(sample(xs, track), sample(xs + random.normal(0, 5, len(xs)), renamed))


def test_ignored_truth_excuses_tracks_and_the_cutoff_hides_them():
    truth = labels(
        *(at(0), at(0), at(100), (200, 0, 300, 300)),
        frame=[1, 2, 2, 2],
        track=[1, 1, 2, 3],
        ignore=[0, 0, 1, 1],
        region=[0, 0, 0, 1],
    )
    tracks = labels(
        *(at(0), at(0), at(100), at(250), ELSEWHERE),
        frame=[1, 2, 2, 2, 2],
        track=[7, 7, 8, 9, 10],
        score=[1, 1, 1, 1, 0.1],
    )
    matches = match_labels(truth, tracks)
    assert score_tracks(matches, cutoff=0.5) == TrackScore(1, 1, 0)
    assert score_tracks(matches) == TrackScore(0.5, 0.8, 0)


@pytest.mark.parametrize("track", [-1, [1, 2]])
def test_detections_without_tracks_have_no_track_score(track):
    truth = labels(at(0), at(0), frame=[1, 2], track=1)
    assert (
        score_tracks(match_labels(truth, labels(at(0), at(0), frame=[1, 2], track=track))) is None
    )
