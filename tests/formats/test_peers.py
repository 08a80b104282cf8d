"""Other tools read our exports back to the same boxes."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from crowdview.formats import write_labels
from tests.formats.support import image_folder, labels_of, mixed_labels

LIST_BOXES = """
import json, sys
import datumaro
dataset = datumaro.Dataset.import_from(sys.argv[1], sys.argv[2])
names = dataset.categories()[datumaro.AnnotationType.label]
print(json.dumps([
    [item.id, names[a.label].name if a.label is not None else None, *map(float, a.get_bbox())]
    for item in dataset for a in item.annotations
    if a.type.name == "bbox" and not a.attributes.get("outside")
]))
"""


def test_motmetrics_reads_mot(tmp_path):
    import motmetrics

    write_labels(mixed_labels(), tmp_path / "gt.txt", "mot")
    table = motmetrics.io.loadtxt(tmp_path / "gt.txt")
    people = mixed_labels().people()
    assert list(table.index) == list(zip(people.frame, people.track, strict=True))
    np.testing.assert_allclose(table[["X", "Y", "Width", "Height"]], people.box)


def test_pycocotools_reads_instances_and_results(tmp_path):
    from pycocotools.coco import COCO

    truth = mixed_labels()
    write_labels(truth, tmp_path / "truth.json", "coco")
    write_labels(labels_of([1, 4], score=[0.5, -1]), tmp_path / "found.json", "coco")
    coco = COCO(tmp_path / "truth.json")
    people = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(catNms=["person"])))
    assert [a["bbox"] for a in people] == truth.people().box.tolist()
    assert [a["iscrowd"] for a in people] == truth.people().ignore.tolist()
    assert min(coco.anns) == 1
    found = coco.loadRes(str(tmp_path / "found.json")).anns.values()
    assert [(a["image_id"], a["score"]) for a in found] == [(1, 0.5), (4, -1)]
    assert {coco.cats[a["category_id"]]["name"] for a in found} == {"person"}


@pytest.mark.skipif(
    "CROWDVIEW_DATUMARO" not in os.environ,
    reason="Datumaro needs older OpenCV and Pillow; set CROWDVIEW_DATUMARO to a Python that has it",
)
@pytest.mark.parametrize(
    ("format", "tracked", "place", "importer", "shift"),
    [
        # Datumaro takes the numbers of MOT and VOC as they stand, though both count from 1.
        ("mot", True, "gt/gt.txt", "mot_seq", [1, 1, 0, 0]),
        ("voc", False, "Annotations", "voc_detection", [1, 1, -1, -1]),
        ("coco", False, "annotations/instances_default.json", "coco_instances", 0),
        ("cvat", True, "annotations.xml", "cvat", 0),
        ("cvat", False, "annotations.xml", "cvat", 0),
        ("yolo", False, "labels", "yolo", 0),
    ],
)
def test_datumaro_reads_our_exports(tmp_path, format, tracked, place, importer, shift):
    labels = mixed_labels()
    boxes = replace(labels.boxes, ignore=np.zeros(6, bool), visibility=np.ones(6))
    labels = replace(labels, boxes=boxes if tracked else replace(boxes, track=np.full(6, -1)))
    (tmp_path / place).parent.mkdir(exist_ok=True)
    stems = [f"{frame:06d}" for frame in range(1, 5)]
    footage = image_folder(tmp_path / "images", [f"{stem}.jpg" for stem in stems], labels.size)
    write_labels(labels, tmp_path / place, format, footage=footage)
    if format == "voc":
        (tmp_path / "ImageSets/Main").mkdir(parents=True)
        (tmp_path / "ImageSets/Main/train.txt").write_text("\n".join(stems))
        (tmp_path / "labelmap.txt").write_text("car:::\nperson:::\n")
    elif format == "mot":
        (tmp_path / "gt/labels.txt").write_text("person\nperson on vehicle\ncar\n")
    elif format == "coco":
        (tmp_path / "images/default").mkdir(parents=True)
    elif format == "yolo":
        shutil.move(tmp_path / "labels/classes.txt", tmp_path / "obj.names")
    command = [os.environ["CROWDVIEW_DATUMARO"], "-c", LIST_BOXES, tmp_path, importer]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    found = sorted(json.loads(output), key=lambda row: row[2])
    assert [row[1] for row in found] == [labels.classes[i] for i in boxes.class_index]
    numbers = [int(row[0].removeprefix("frame_")) + ("frame_" in row[0]) for row in found]
    assert numbers == boxes.frame.tolist()
    np.testing.assert_allclose([row[2:] for row in found], boxes.box + shift, atol=0.01)
