"""Formats kept by image: their boxes, their classes and how they find their frames."""

import json

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.formats import PersonClassNeeded, read_labels, write_labels
from tests.formats.support import class_names, image_folder, read, round_trip, save, voc

PERSON = ("person", (11, 21, 20, 40), 0)


def coco(*annotations):
    return {
        "images": [
            {"id": 70, "file_name": "b.jpg", "width": 64, "height": 48},
            {"id": 900, "file_name": "a.jpg", "width": 64, "height": 48},
        ],
        "categories": [
            {"id": 3, "name": "car"},
            {"id": 18, "name": "dog"},
            {"id": 25, "name": "Person"},
        ],
        "annotations": [
            {"id": 40 + i, "image_id": 70, "bbox": [1, 2, 3, 4], "area": 7.5, **entry}
            for i, entry in enumerate(annotations)
        ],
    }


def test_voc_corners_count_from_one_and_may_be_decimal_or_reversed(tmp_path):
    text = voc(PERSON, ("PED", ("11.0", 21, "20.0", 40), ""), ("person", (20, 40, 11, 21), 0))
    people = read(tmp_path / "a.xml", text).labels.people()
    assert people.box.tolist() == [[10, 20, 10, 20]] * 3
    assert not people.ignore.any()


@pytest.mark.parametrize("points", [[[9, 8], [1, 2]], [[1, 2], [9, 2], [9, 8], [1, 8]]])
def test_labelme_rectangles_in_any_order(tmp_path, points):
    shapes = [{"label": "person", "shape_type": "rectangle", "points": points}]
    assert read(tmp_path / "a.json", {"shapes": shapes}).labels.boxes.box.tolist() == [[1, 2, 8, 6]]


def test_a_negative_width_is_a_reversed_box(tmp_path):
    document = coco({"category_id": 25, "bbox": [9, 8, -8, -6]})
    assert read(tmp_path / "a.json", document).labels.boxes.box.tolist() == [[1, 2, 8, 6]]


@pytest.mark.parametrize("format", ["voc", "coco", "cvat", "labelme", "odgt"])
def test_a_difficult_car_absorbs_no_person(tmp_path, format):
    text = voc(("car", (1, 1, 9, 9), 1), ("person", (1, 1, 5, 5), 1))
    labels = read(tmp_path / "a.xml", text).labels
    for version in (labels, round_trip(labels, tmp_path, format)):
        people = version.people()
        assert (people.ignore.tolist(), people.region.tolist()) == ([True], [False])
        assert version.boxes.attributes[0]["difficult"] is True


def test_coco_keeps_other_classes_ids_areas_and_crowds(tmp_path):
    document = coco(
        {"category_id": 3}, {"category_id": 18, "iscrowd": 1}, {"category_id": 25, "iscrowd": 1}
    )
    labels = read(tmp_path / "a.json", document).labels
    assert labels.people().region.tolist() == [True]
    assert labels.people().attributes[0] == {"area": 7.5}
    write_labels(labels, tmp_path / "b.json", "coco")
    written = json.loads((tmp_path / "b.json").read_text())["annotations"]
    keys = ("id", "image_id", "category_id", "iscrowd", "area")
    assert [[entry[key] for key in keys] for entry in written] == [
        [40, 70, 3, 0, 7.5],
        [41, 70, 18, 1, 7.5],
        [42, 70, 25, 1, 7.5],
    ]


def test_coco_results_take_frames_and_classes_from_their_truth(tmp_path):
    truth = read(tmp_path / "a.json", coco({"category_id": 25})).labels
    results = [
        {"image_id": image, "category_id": category, "bbox": [1, 2, 3, 4], "score": score}
        for image, category, score in [(70, 25, 0.9), (900, 25, 0.8), (70, 1, 0.7), (5, 25, 0.6)]
    ]
    imported = read(tmp_path / "b.json", results, like=truth)
    people = imported.labels.people()
    assert truth.boxes.frame.tolist() == [2]
    assert (people.frame.tolist(), people.score.tolist()) == ([1, 2], [0.8, 0.9])
    assert imported.labels.covered is None
    assert any("Left out 1 box on 1 image" in note for note in imported.notes)
    with pytest.raises(CrowdviewError, match="belong together"):
        read(tmp_path / "b.json", results[3:], like=truth)


def test_a_folder_of_detections_lines_up_with_a_folder_of_truth(tmp_path):
    for name in "abc":
        save(tmp_path / f"truth/{name}.xml", voc(PERSON))
    save(tmp_path / "found/c.txt", "0 0.5 0.5 0.25 0.5 0.75\n")
    truth = read_labels(tmp_path / "truth").labels
    found = read_labels(tmp_path / "found", like=truth, person="0").labels
    assert truth.covered.tolist() == [1, 2, 3]
    assert (found.boxes.frame.tolist(), found.boxes.score.tolist()) == ([3], [0.75])
    assert found.boxes.box.tolist() == [[24, 12, 16, 24]]


def test_detections_on_an_image_that_yolo_truth_omits_still_count(tmp_path):
    image_folder(tmp_path / "images/val", ["a.png", "b.png"])
    save(tmp_path / "labels/val/b.txt", "1 0.5 0.5 0.25 0.5\n")
    save(tmp_path / "data.yaml", "names:\n  0: no\n  1: person\n")
    truth = read_labels(tmp_path / "labels/val").labels
    assert (truth.classes, truth.people().box.tolist()) == (("no", "person"), [[24, 12, 16, 24]])
    for name in "ab":
        save(tmp_path / f"found/{name}.xml", voc(PERSON))
    found = read_labels(tmp_path / "found", like=truth).labels
    assert {frame: info.name for frame, info in found.frames.items()} == {1: "b", 2: "a"}


def test_a_box_stays_with_its_image_among_stray_files(tmp_path):
    footage = image_folder(tmp_path, ["1.jpg", "2.jpg", "10.jpg"])
    save(tmp_path / "10.txt", "0 0.5 0.5 0.25 0.5\n")
    save(tmp_path / "classes.txt", "pedestrian\n")
    save(tmp_path / "README.txt", "Labelled in 2024\n")
    assert read_labels(tmp_path, footage=footage).labels.people().frame.tolist() == [3]


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        (["frame_000000", "frame_000004"], [1, 5]),
        (["000002", "000007"], [2, 7]),
        (["IMG_4501", "IMG_4509"], [1, 2]),
    ],
)
def test_without_footage_only_frame_numbers_in_names_count(tmp_path, names, frames):
    for name in names:
        save(tmp_path / f"{name}.xml", voc(PERSON))
    assert read_labels(tmp_path).labels.boxes.frame.tolist() == frames


def test_labels_of_other_images_are_refused(tmp_path):
    footage = image_folder(tmp_path / "images", ["a.png", "b.png"])
    with pytest.raises(CrowdviewError, match="belong together"):
        read(tmp_path / "z.xml", voc(PERSON), footage=footage)


def test_a_damaged_file_in_a_folder_is_not_passed_over(tmp_path):
    save(tmp_path / "a.xml", voc(PERSON))
    save(tmp_path / "b.xml", "")
    with pytest.raises(CrowdviewError, match=r"b\.xml"):
        read_labels(tmp_path)


def test_yolo_without_image_sizes_asks_for_footage(tmp_path):
    with pytest.raises(CrowdviewError, match="--footage"):
        read(tmp_path / "a.txt", "0 0.5 0.5 0.25 0.5\n")


def test_an_unusual_class_must_be_chosen_and_spelled_right(tmp_path):
    path = save(tmp_path / "a.xml", voc(("行人", (1, 1, 9, 9), 0), ("car", (1, 1, 9, 9), 0)))
    for person in (None, "walker"):
        with pytest.raises(PersonClassNeeded) as needed:
            read_labels(path, person=person)
        assert needed.value.classes == ("行人", "car")
    assert len(read_labels(path, person="行人").labels.people()) == 1


def test_crowdhuman_ignores_masks_and_marked_people_but_not_for_their_heads(tmp_path):
    box = {"tag": "person", "fbox": [-5, 2, 30, 60], "vbox": [0, 2, 25, 40]}
    boxes = [box | {"head_attr": {"ignore": 1}}, box | {"extra": {"ignore": 1}}]
    record = {"ID": "1,a", "gtboxes": [*boxes, box | {"tag": "mask"}]}
    people = read(tmp_path / "a.odgt", record).labels.people()
    assert people.ignore.tolist() == [False, True, True]
    assert people.region.tolist() == [False, False, True]
    assert people.visible_box[0].tolist() == [0, 2, 25, 40]


def test_pascal_text(tmp_path):
    text = (
        '# Compatible with PASCAL Annotation Version 1.00\nImage filename : "set/a.png"\n'
        'Image size (X x Y x C) : 64 x 48 x 3\nObjects with ground truth : 1 { "PASperson" }\n'
    )
    box = 'Bounding box for object 1 "PASpersonWalking" (Xmin, Ymin) - (Xmax, Ymax) : '
    labels = read(tmp_path / "a.txt", f"{text}{box}(11, 21) - (20, 40)\n").labels
    assert (class_names(labels), labels.boxes.box.tolist()) == (["person"], [[10, 20, 10, 20]])
    assert (labels.frames[1].name, labels.frames[1].size) == ("set/a.png", (64, 48))
    with pytest.raises(CrowdviewError, match="announces 1"):
        read(tmp_path / "a.txt", text)
