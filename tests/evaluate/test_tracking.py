from dataclasses import asdict

import numpy as np
import pytest

from crowdview.evaluate import match_labels
from crowdview.evaluate.sequences import join_sequences
from crowdview.evaluate.tracking import TrackScore, default_cutoff, score_tracks
from crowdview.formats import read_labels
from tests.evaluate.cases import ELSEWHERE, at, labels
from tests.evaluate.peers import trackeval_figures

PERFECT = TrackScore(mota=1, idf1=1, identity_switches=0, hota=1, deta=1, assa=1)


@pytest.fixture
def assert_equals_trackeval(tmp_path):
    def check(benchmark, *sequences):
        """Each sequence is the rows of a truth file and of a tracker's file."""
        folders, lengths, read = (tmp_path / "truth", tmp_path / "tracks"), {}, []
        for name, tables in enumerate(sequences):
            paths = [folder / f"{name}.txt" for folder in folders]
            for path, rows in zip(paths, tables, strict=True):
                path.parent.mkdir(exist_ok=True)
                np.savetxt(path, rows, "%.10g", ",")
            lengths[str(name)] = int(max(rows[:, 0].max() for rows in tables))
            roles = zip(paths, ("truth", "detections"), strict=True)
            read.append([read_labels(path, role=role).labels for path, role in roles])
        truth, tracks = join_sequences(read) if len(read) > 1 else read[0]
        matches = match_labels(truth, tracks, protocol="mot20" if benchmark == "MOT20" else "paper")
        ours = score_tracks(matches, truth.classes)
        assert ours.identity_switches > 0
        theirs = trackeval_figures(benchmark, *folders, lengths)
        assert asdict(ours) == pytest.approx(theirs, abs=1e-9)

    return check


def crossing_people(seed, benchmark):
    """A weak tracker, with empty frames and coarse boxes, so that ties are common."""
    random = np.random.default_rng(seed)
    frame, person = np.divmod(np.arange(25 * 10), 10)
    xs = (random.uniform(0, 120, 10) + random.normal(0, 6, (25, 10)).cumsum(axis=0)).ravel()

    def rows(xs, track, *rest):
        columns = np.broadcast_arrays(frame + 1, track, np.round(xs / 4) * 4, 1, 36, 100, *rest)
        kept = (random.random(len(xs)) < 0.8) & (random.random(25) < 0.9)[frame]
        return np.column_stack(columns)[kept]

    kind = np.array([1, 1, 1, 1, 1, 1, 3, 6, 7, 12])[person]
    flag = (kind == 1) & (person > 0)
    rest = (-1, -1, -1) if benchmark == "MOT15" else (kind, random.random(len(xs)))
    track, score = (person + frame // 9) % 13, random.random(len(xs))
    noisy = xs + random.normal(0, 6, len(xs))
    return rows(xs, person + 1, flag, *rest), rows(noisy, track, score, -1, -1, -1)


@pytest.mark.parametrize("benchmark_name", ["MOT15", "MOT17", "MOT20"])
@pytest.mark.parametrize("seed", range(5))
def test_random_crossing_tracks(assert_equals_trackeval, seed, benchmark_name):
    assert_equals_trackeval(benchmark_name, crossing_people(seed, benchmark_name))


def test_sequences_combine_as_in_trackeval(assert_equals_trackeval):
    assert_equals_trackeval("MOT17", *(crossing_people(seed, "MOT17") for seed in range(3)))


@pytest.mark.parametrize(
    ("folder", "tracks"),
    [
        ("mot15/TUD-Campus", "tracker_result.txt"),
        ("mot15/TUD-Stadtmitte", "tracker_result.txt"),
        ("mot17/MOT17-09-DPM", "tracker_result_MPNTrack.txt"),
    ],
)
def test_real_tracks(assert_equals_trackeval, real_data, folder, tracks):
    paths = (real_data / "formats" / folder / name for name in ("gt/gt.txt", tracks))
    assert_equals_trackeval(folder[:5].upper(), [np.loadtxt(p, delimiter=",") for p in paths])


def test_distractors_and_regions_excuse_tracks_and_the_cutoff_hides_them():
    truth = labels(
        *(at(0), at(0), at(100), (200, 0, 300, 300)),
        frame=[1, 2, 2, 2],
        track=[1, 1, 2, 3],
        ignore=[0, 0, 1, 1],
        region=[0, 0, 0, 1],
        classes=("person", "reflection"),
        class_index=[0, 0, 1, 0],
    )
    tracks = labels(
        *(at(0), at(0), at(100), at(250), ELSEWHERE),
        frame=[1, 2, 2, 2, 2],
        track=[7, 7, 8, 9, 10],
        score=[1, 1, 1, 1, 0.1],
    )
    matches = match_labels(truth, tracks)
    assert score_tracks(matches, truth.classes, cutoff=0.5) == PERFECT
    assert score_tracks(matches, truth.classes).mota == 0.5
    assert score_tracks(matches, truth.classes, cutoff=2) == TrackScore(0, 0, 0, 0, 0, 0)


def test_weak_and_untracked_boxes_of_a_detector_are_not_scored_as_tracks():
    truth = labels(at(0), at(0), frame=[1, 2], track=1)
    found = labels(
        *(at(0), at(0), at(100), at(200)),
        frame=[1, 2, 2, 2],
        track=[7, 7, 8, -1],
        score=[0.9, 0.9, 0.2, 0.9],
    )
    assert score_tracks(match_labels(truth, found)) == PERFECT


@pytest.mark.parametrize(
    ("track", "score", "expected"),
    [
        ([1, 1, -1], [0.9, 0.9, 0.1], 0.5),
        ([1, 1, -1], [2, 2, -1], 0),
        ([1, 1, -1], np.nan, -np.inf),
        ([1, 1, 2], [0.9, 0.9, 0.1], -np.inf),
        (-1, [0.9, 0.9, 0.1], -np.inf),
    ],
)
def test_only_tracks_mixed_with_untracked_boxes_are_cut_by_default(track, score, expected):
    found = labels(*[at(0)] * 3, frame=[1, 2, 3], track=track, score=score)
    assert default_cutoff(found.boxes) == expected


@pytest.mark.parametrize("track", [-1, [1, 2]])
def test_detections_without_tracks_have_no_track_score(track):
    truth = labels(at(0), at(0), frame=[1, 2], track=1)
    found = labels(at(0), at(0), frame=[1, 2], track=track)
    assert score_tracks(match_labels(truth, found)) is None
