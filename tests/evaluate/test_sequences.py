import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.evaluate import evaluate, match_labels
from crowdview.evaluate.sequences import find_sequences, holds_one_sequence, join_sequences
from crowdview.evaluate.tracking import TrackScore, score_tracks
from tests.evaluate.cases import at, labels

MOT_ROW = "1,1,10,10,40,100,1,-1,-1,-1\n"


@pytest.mark.parametrize(
    ("files", "text", "one"),
    [
        (["truth/gt/gt.txt", "run/a.txt"], MOT_ROW, True),
        (["truth/labels.txt", "run/result.txt"], MOT_ROW, True),
        (["truth/a/gt/gt.txt", "run/a.txt"], MOT_ROW, False),
        (["truth/a.txt", "run/a.txt"], MOT_ROW, False),
        (["truth/a.txt", "truth/b.txt", "run/a.txt"], MOT_ROW, False),
        (["truth/a.txt", "truth/b.txt", "run/a.txt"], "0 0.5 0.5 0.1 0.2\n", True),
    ],
)
def test_a_folder_of_sequences_is_told_from_the_folder_of_one(tmp_path, files, text, one):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert holds_one_sequence(tmp_path / "truth", tmp_path / "run") == one


def test_two_files_for_one_sequence_are_refused(tmp_path):
    for name in ("a.txt", "a.xml"):
        (tmp_path / name).touch()
    with pytest.raises(CrowdviewError, match="one sequence"):
        find_sequences(tmp_path, ())


def test_joined_sequences_keep_their_frames_tracks_and_classes_apart():
    def walker(track, **options):
        return labels(at(0), at(0), at(0), frame=[1, 2, 3], track=track, **options)

    parked = labels(at(0), at(100), classes=("car", "pedestrian"), class_index=[0, 1])
    sequences = [(walker(1), walker(1)), (walker(1), walker(2)), (parked, labels(at(100)))]
    truth, run = join_sequences(sequences, range(1, 3))
    evaluation = evaluate(truth, run)
    assert (len(evaluation.frames), evaluation.people, evaluation.ap) == (5, 5, 1)
    assert score_tracks(match_labels(truth, run)) == TrackScore(1, 1, 0, 1, 1, 1)
