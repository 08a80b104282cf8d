"""The network's labels, and the readers that make them."""

import json
import re
import shutil

import cv2
import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.core.progress import unreported
from crowdview.core.table import BoxTable
from crowdview.detectors.heights import Heights
from crowdview.detectors.network import NetworkDetector
from crowdview.footage import open_footage
from crowdview.pipeline.fine_tuning import split_frames
from crowdview.train.network.frames import labelled_frames
from crowdview.train.network.mosaics import SIDE, MosaicMaker
from crowdview.train.network.people import ANKLES, KNEES, People
from crowdview.train.network.photos import PhotoSet, read_collections
from tests.train.drawn import BOX, keypoints, picture, voc_object, write_collections, write_scene

MIRROR = np.array([[-1.0, 0, 200], [0, 1, 0]])


def posed(points, box=BOX):
    return People.from_keypoints(np.array([box], float), points[None])


def test_keypoints_become_parts_with_left_and_right_as_seen():
    person = posed(keypoints())
    pairs = [(68, 44), (92, 44), (72, 86), (88, 86)]
    assert np.allclose(person.parts[0], [(80, 28.64), *pairs, (80, 98), (72, 134), (88, 134)])
    assert person.known.all()
    assert (person.visibility == 1).all()


def test_a_person_with_no_legs_in_view_may_reach_further_down():
    points = keypoints()
    points[KNEES + ANKLES] = 0
    person = posed(points, (60, 20, 100, 90))
    assert person.known.tolist() == [[True, True, True, False]]
    assert person.visibility[0].tolist() == [1, 1, 1, 1, 1, 0, 0, 0]
    assert not person.labelled[0, 5:].any()


def test_covered_keypoints_stretch_the_whole_box_but_not_the_visible_one():
    points = keypoints()
    points[ANKLES, 2] = 1
    person = posed(points, (60, 20, 100, 115))
    assert (person.full[0, 3], person.visible[0, 3]) == (134, 115)
    assert np.isnan(person.visibility[0, 6:]).all()


def test_one_shoulder_alone_has_no_side():
    points = keypoints()
    points[5] = 0
    person = posed(points)
    assert np.isnan(person.parts[0, 1:3]).all()
    assert person.known.tolist() == [[False, True, False, True]]


def test_mirroring_swaps_the_sides_and_the_paired_parts():
    person = posed(keypoints()).cut_by_border(101, 160)
    person.visibility[0, 1] = 0
    mirrored = person.transformed(MIRROR)
    assert mirrored.full.tolist() == [[100, 20, 140, 140]]
    assert person.known.tolist() == [[True, True, False, True]]
    assert mirrored.known.tolist() == [[False, True, True, True]]
    assert mirrored.parts[0, 1:3].tolist() == [[108, 44], [132, 44]]
    assert mirrored.visibility[0, 1:3].tolist() == [1, 0]


def test_turning_makes_every_side_unknown_if_one_was():
    people = People.from_boxes(np.array([BOX, BOX]), np.array([True, False]))
    turned = people.transformed(np.array([[0.0, -1, 160], [1, 0, 0]]))
    assert turned.known.tolist() == [[True] * 4, [False] * 4]
    assert turned.full[0].tolist() == [20, 60, 140, 100]


def test_only_an_upright_whole_box_gets_the_usual_parts():
    boxes = np.array([BOX, BOX, (0, 0, 90, 40)])
    people = People.from_boxes(boxes, np.array([True, False, True]))
    assert np.isnan(people.parts).any(axis=(1, 2)).tolist() == [False, True, True]
    assert not people.labelled.any()


@pytest.fixture
def photos(tmp_path):
    return write_collections(tmp_path / "photos")


def test_every_collection_gives_the_same_box(photos):
    training, validation = read_collections(photos)
    assert [len(photo.people) for photo in training.photos] == [1, 1, 1, 1, 0]
    assert all(np.allclose(photo.people.full, BOX) for photo in training.photos[:4])
    assert [cutout.pixels.shape[2] for cutout in training.cutouts] == [4, 4]
    assert not validation.photos


def test_other_classes_are_not_people_and_difficult_people_are_ignored(photos):
    with (photos / "coco/boxes/000000000001.txt").open("a") as file:
        file.write("\n2 0.8 0.5 0.1 0.5\n")
    objects = [
        voc_object("person", BOX, truncated=1),
        voc_object("person", (5, 5, 20, 30), difficult=1),
        voc_object("dog", (120, 90, 180, 140)),
    ]
    (photos / "voc/Annotations/a.xml").write_text(f"<annotation>{''.join(objects)}</annotation>")
    coco, voc, *_ = read_collections(photos)[0].photos
    assert len(coco.people) == 1
    assert voc.people.known.tolist() == [[True, True, True, False]]
    assert voc.ignored.tolist() == [[5, 5, 20, 30]]


def test_a_coco_outline_is_found_among_other_objects(photos):
    person = {"image_id": 1, "category_id": 1, "bbox": [60, 20, 40, 120]}
    objects = [
        person | {"category_id": 3, "segmentation": [[0, 0, 9, 0, 9, 9]]},
        person | {"segmentation": {"counts": [], "size": [160, 200]}},
        person | {"segmentation": [[80, 20, 99, 139, 60, 139]]},
    ]
    (photos / "coco/masks.json").write_text(json.dumps({"annotations": objects}))
    opacity = read_collections(photos)[0].cutouts[0].pixels[..., 3]
    assert opacity.shape == (120, 40)
    assert opacity.mean() / 255 == pytest.approx(0.5, abs=0.03)


def test_a_photo_is_held_out_by_its_name_alone(photos):
    for number in range(100):
        shutil.copy(photos / "empty/d.jpg", photos / f"empty/{number}.jpg")
    held = [photo.source for photo in read_collections(photos)[1].photos]
    assert 1 < len(held) < 10
    held[0].unlink()
    assert [photo.source for photo in read_collections(photos)[1].photos] == held[1:]


FILES = [
    *("coco/images/000000000001.jpg", "coco/boxes/000000000001.txt"),
    *("voc/JPEGImages/a.jpg", "voc/Annotations/a.xml"),
    *("pennfudan/images/c.jpg", "pennfudan/masks/c_mask.png"),
]
FLAT_BOX = f"<annotation>{voc_object('person', (9, 9, 2, 2))}</annotation>"


def assert_refused(photos, path):
    with pytest.raises(CrowdviewError, match=re.escape(str(path))):
        read_collections(photos)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(photos, name):
    path = photos / name
    path.rename(path.with_stem("z" + path.stem) if path.suffix == ".jpg" else photos / "moved")
    assert_refused(photos, path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, b"\xff nonsense") for name in [*FILES, "coco/masks.json", "empty/d.jpg"]),
        ("empty/d.jpg", b""),
        ("empty/d.jpg", cv2.imencode(".jpg", picture())[1].tobytes()[:2000]),
        ("coco/boxes/000000000001.txt", b"0 0.5 0.5 nan 0.5"),
        ("coco/boxes/000000000001.txt", b"0 0.5 0.5 0.1\n0 0.5 0.5 0.1 0.5 0.9"),
        ("coco/keypoints/000000000001.txt", b"0 0.5 0.5 0.1 0.5" + b" 0.5 0.5 7" * 17),
        ("coco/masks.json", b"[]"),
        ("voc/Annotations/a.xml", b"<html/>"),
        ("voc/Annotations/a.xml", FLAT_BOX.encode()),
        ("pennfudan/masks/c_mask.png", cv2.imencode(".png", np.ones((9, 9), "u1"))[1].tobytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_damaged_file_is_named(photos, name, content):
    (photos / name).write_bytes(content)
    assert_refused(photos, photos / name)


def test_an_absent_or_empty_folder_is_named(photos, tmp_path):
    assert_refused(tmp_path / "absent", tmp_path / "absent")
    assert_refused(tmp_path, tmp_path)
    (photos / "empty/d.jpg").unlink()
    assert_refused(photos, photos / "empty")


def test_a_frames_box_may_reach_beyond_the_border(tmp_path):
    images, _ = write_scene(tmp_path, 2)
    boxes = [(60, 20, 40, 120), (180, 20, 40, 120), (0, 0, 30, 30)]
    truth = Labels(BoxTable.build(2, boxes, ignore=[False, False, True]))
    with open_footage(images) as footage:
        detector = NetworkDetector("network")
        empty, photo = labelled_frames(footage, truth, [1, 2], detector, unreported, Heights())
    assert not len(empty.people)
    assert not photo.clipped
    assert photo.people.visible[1, 2] <= 200 < photo.people.full[1, 2]
    assert photo.ignored.tolist() == [[0, 0, 30, 30]]


def test_boxes_that_stop_at_the_border_stop_at_the_border_of_a_mosaic(tmp_path):
    images, _ = write_scene(tmp_path, 1)
    truth = Labels(BoxTable.build(1, [(60, 20, 40, 120), (180, 20, 20, 120)]))
    with open_footage(images) as footage:
        detector = NetworkDetector("network")
        photos = labelled_frames(footage, truth, [1], detector, unreported, Heights())
    maker, rng = MosaicMaker(PhotoSet(photos)), np.random.default_rng(0)
    corners = np.vstack([maker.make(rng).people.full for _ in range(30)])
    assert (corners.min(), corners.max()) == (0, SIDE)


def people_on(frames):
    return Labels(BoxTable.build(np.array(frames), [(10, 10, 20, 40)] * len(frames)))


def test_the_last_quarter_of_the_frames_with_people_is_held_out():
    frames = list(range(10, 210, 10))
    assert split_frames(people_on(frames), frames[::-1]) == (frames[:15], frames[15:])
    assert split_frames(people_on(frames[:8]), frames) == (frames[:6], frames[6:])


def test_a_long_held_out_stretch_is_sampled():
    frames = list(range(1, 4001))
    training, held_out = split_frames(people_on(frames), frames)
    assert training == frames[:3000]
    assert 100 < len(held_out) <= 200


@pytest.mark.parametrize(
    ("peopled", "checked", "reason"), [(7, 7, "at least 8"), (1, 20, "people on at least two")]
)
def test_too_little_truth_is_refused(peopled, checked, reason):
    with pytest.raises(CrowdviewError, match=reason):
        split_frames(people_on(range(1, peopled + 1)), range(1, checked + 1))
