"""Figures that the benchmarks' own kits gave for the files that `street` and the writers make."""

import json

import numpy as np
import pytest

import crowdview
from crowdview.evaluate import MatchOutcome, match_labels
from crowdview.evaluate.sequences import join_sequences
from tests.evaluate.cases import at, labels

WIDTH, HEIGHT = 640, 360


def street(seed=0, frames=120):
    """Per frame: truth as box, ignored, visibility; and detections as box, score."""
    random = np.random.RandomState(seed)  # Its stream is the same in every NumPy.
    for _ in range(frames):
        height = random.randint(15, 200, random.randint(1, 14))
        corner = random.randint(-30, (WIDTH - 20, HEIGHT - 40), (len(height), 2))
        box = np.column_stack([corner, np.ceil(0.41 * height), height])
        ignored, visible = random.rand(len(box)) < 0.15, random.rand(len(box)) ** 0.5
        found = box[random.randint(0, len(box), 2 * len(box))]
        error = random.normal(0, 0.07, found.shape)
        found = (found + error * found[:, [2, 3, 2, 3]]).round(1)
        score = (0.9 - 2 * np.abs(error).sum(axis=1) + random.normal(0, 0.1, len(found))).round(5)
        yield (
            list(zip(box.tolist(), ignored.tolist(), visible.round(2).tolist(), strict=True)),
            list(zip(found.tolist(), score.tolist(), strict=True)),
        )


def write_crowdhuman(folder, frames):
    truth, found = folder / "truth.odgt", folder / "found.odgt"
    with truth.open("w") as people_file, found.open("w") as found_file:
        for number, (people, boxes) in enumerate(frames):
            image = {"ID": f"{number},a"}
            people = [
                {"tag": "person", "fbox": box, "hbox": box, "extra": {"ignore": int(ignored)}}
                for box, ignored, _ in people
            ]
            boxes = [{"tag": 1, "box": box, "score": score} for box, score in boxes]
            print(json.dumps(image | {"gtboxes": people}), file=people_file)
            image |= {"width": WIDTH, "height": HEIGHT, "dtboxes": boxes}
            print(json.dumps(image), file=found_file)
    return truth, found


def write_citypersons(folder, frames):
    images, annotations, results = [], [], []
    for number, (people, boxes) in enumerate(frames, 1):
        images.append({"id": number, "im_name": f"town_{number}_left.png"})
        common = {"image_id": number, "category_id": 1}
        for box, ignored, visible in people:
            own = {"bbox": box, "height": box[3], "ignore": int(ignored), "vis_ratio": visible}
            annotations.append(common | own | {"id": len(annotations) + 1, "iscrowd": 0})
        results += [common | {"bbox": box, "score": score} for box, score in boxes]
    truth, found = folder / "truth.json", folder / "found.json"
    classes = [{"id": 1, "name": "pedestrian"}]
    truth.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": classes})
    )
    found.write_text(json.dumps(results))
    return truth, found


def write_mot(folder, frames):
    people_rows, found_rows = [], []
    for number, (people, boxes) in enumerate(frames, 1):
        for track, (box, ignored, visible) in enumerate(people, 1):
            kind = (3, 6, 7)[track % 3] if ignored else 1
            people_rows.append([number, track, *box, not ignored, kind, visible])
        found_rows += [[number, -1, *box, score] for box, score in boxes]
    truth, found = folder / "gt.txt", folder / "det.txt"
    np.savetxt(truth, people_rows, "%g", ",")
    np.savetxt(found, found_rows, "%g", ",")
    return truth, found


def read(truth_path, found_path):
    truth = crowdview.read_labels(truth_path, role="truth").labels
    return truth, crowdview.read_labels(found_path, role="detections", like=truth).labels


@pytest.fixture(scope="module")
def frames():
    return list(street())


def test_citypersons(frames, tmp_path):
    files = read(*write_citypersons(tmp_path, frames))
    expected = {"": 0.6036877757, "-small": 0.2980885912, "-heavy": 0.5647940749}
    for subset, miss_rate in (expected | {"-all": 0.7248665980}).items():
        evaluation = crowdview.evaluate_run(*files, f"citypersons{subset}")
        assert evaluation.log_average_miss_rate == pytest.approx(miss_rate, abs=1e-9)


def test_crowdhuman(frames, tmp_path):
    files = read(*write_crowdhuman(tmp_path, frames))
    expected = {"ap": 0.670183, "log_average_miss_rate": 0.731305, "jaccard_index": 0.527900}
    for inputs in (files, join_sequences([files])):
        report = crowdview.evaluation_report(*inputs, "crowdhuman")
        assert {name: report[name] for name in expected} == pytest.approx(expected, abs=1e-6)
        assert (report["jaccard_threshold"], report["notices"]) == (0.4, [])


@pytest.mark.parametrize(
    ("protocol", "ap", "counts"),
    [("mot17", 0.5361860209, [550, 479, 1027]), ("mot20", 0.5840498468, [672, 582, 996])],
)
def test_motchallenge(frames, tmp_path, protocol, ap, counts):
    report = crowdview.evaluation_report(*read(*write_mot(tmp_path, frames)), protocol)
    assert report["ap"] == pytest.approx(ap, abs=1e-9)
    assert [report[name] for name in ("people", "true_positives", "false_positives")] == counts


def test_crowdhuman_takes_the_picture_s_size_from_the_footage_or_says_that_it_has_none(
    numbered_clip,
):
    truth, found = labels((0, 50, 40, 200)), labels((0, 50, 40, 46), score=0.9)
    whole = crowdview.evaluation_report(truth, found, "crowdhuman")
    assert whole["jaccard_index"] == 0
    assert "no size is known for 1 frame" in whole["notices"][0]
    cut = crowdview.evaluation_report(truth, found, "crowdhuman", footage=numbered_clip)
    assert (cut["jaccard_index"], cut["frame_count"], cut["notices"]) == (1, 120, [])


@pytest.mark.parametrize(
    ("order", "expected"), [(1, ["HIT", "FALSE_ALARM"]), (-1, ["HIT", "IGNORED"])]
)
def test_motchallenge_pairs_no_more_boxes_than_a_first_fit_would(order, expected):
    """The second detection reaches only the visible person, so pairing both excuses the first."""
    truth = labels(*[at(0), at(8)][::order], visibility=[1, 0][::order])
    matches = match_labels(truth, labels(at(3), at(-12), score=[2, 1]), protocol="mot20")
    assert sorted(MatchOutcome(each).name for each in matches.outcome) == sorted(expected)
