"""Public files written by other tools."""

import numpy as np
import pytest

from crowdview.formats import read_labels
from crowdview.formats.reading import track_count
from tests.formats.support import class_names

SAMPLES = [
    ("mot15/TUD-Campus/gt/gt.txt", "mot", 359, 8),
    ("mot15/TUD-Campus/tracker_result.txt", "mot", 222, 13),
    ("mot15/TUD-Campus/det/det.txt", "mot", 321, 0),
    ("mot15/TUD-Stadtmitte/gt/gt.txt", "mot", 1156, 10),
    ("mot15/TUD-Stadtmitte/tracker_result.txt", "mot", 749, 12),
    ("mot15/TUD-Stadtmitte/det/det.txt", "mot", 951, 0),
    ("mot15/PETS09-S2L1/det/det.txt", "mot", 4359, 0),
    ("mot17/MOT17-09-DPM", "mot", 10411, 64),
    ("mot17/MOT17-05-DPM", "mot", 8013, 156),
    ("mot17/MOT17-09-DPM/tracker_result_MPNTrack.txt", "mot", 4159, 22),
    ("mot17/MOT17-09-FRCNN/det/det_first21lines.txt", "mot", 21, 0),
    ("mot_xanylabeling/gt.txt", "mot", 1704, 22),
    ("mot_xanylabeling/det.txt", "mot", 1704, 0),
    ("mot_cvat", "mot", 1, 0),
    ("cvat_video/datumaro_step3.xml", "cvat", 1, 1),
    ("cvat_video/jaad_video_0007.xml", "cvat", 291, 4),
    ("cvat_video/jaad_video_0010.xml", "cvat", 510, 8),
    ("cvat_video/jaad_video_0013.xml", "cvat", 0, 0),
    ("cvat_images/datumaro_task.xml", "cvat", 1, 0),
    ("cvat_images/datumaro_project.xml", "cvat", 3, 0),
    ("cvat_images/voc100_cvat.xml", "cvat", 273, 0),
    ("coco/voc100_instances_cvat_export.json", "coco", 273, 0),
    ("coco/val2014_100_instances.json", "coco", 830, 0),
    ("coco/val2014_100_results.json", "coco", 734, 0),
    ("coco/xanylabeling_detection.json", "coco", 49, 0),
    ("coco/datumaro_instances_val.json", "coco", 2, 0),
    ("voc/2007_000027.xml", "voc", 1, 0),
    ("voc/2007_000129.xml", "voc", 6, 0),
    ("voc/2007_000170.xml", "voc", 6, 0),
    ("voc/datumaro_with_parts.xml", "voc", 2, 0),
    ("voc/labelme_export_2011_000006.xml", "voc", 4, 0),
    ("yolo/cvat_export", "yolo", 13, 0),
    ("yolo/xanylabeling/demo.txt", "yolo", 49, 0),
    ("labelme/2011_000003.json", "labelme", 2, 0),
    ("labelme/2011_000006.json", "labelme", 4, 0),
    ("labelme/primitives.json", "labelme", 2, 0),
    ("labelme/xanylabeling_demo.json", "labelme", 51, 0),
    ("crowdhuman/test_annotation_train.odgt", "odgt", 7, 0),
    ("../training/pennfudan/annotations", "pascal", 423, 0),
]


@pytest.fixture
def sample(real_data):
    return lambda name, **options: read_labels(real_data / "formats" / name, **options).labels


@pytest.mark.parametrize(("name", "format", "boxes", "tracks"), SAMPLES)
def test_counts(real_data, name, format, boxes, tracks):
    imported = read_labels(real_data / "formats" / name, need_people=False, need_pixels=False)
    table = imported.labels.boxes
    assert (imported.format, len(table), track_count(table)) == (format, boxes, tracks)


def test_flags_and_classes(sample):
    mot17 = sample("mot17/MOT17-09-DPM").people()
    assert mot17.ignore.sum() == 5086
    assert (mot17.visibility[~mot17.ignore] < 0.5).sum() == 2171
    assert sample("cvat_video/jaad_video_0010.xml").people().occluded.sum() == 213
    assert len(sample("cvat_images/voc100_cvat.xml").people()) == 91
    assert class_names(sample("mot_cvat", need_people=False)) == ["label_2"]


def test_one_set_in_three_formats_gives_the_same_boxes(sample):
    coco = sample("coco/voc100_instances_cvat_export.json")
    for other in ("cvat_images/voc100_cvat.xml", "yolo/cvat_export"):
        people = sample(other, like=coco).people()
        expected = coco.people().take(np.isin(coco.people().frame, people.frame))
        np.testing.assert_allclose(people.box, expected.box, atol=0.01)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("pets-s1l1/PETS2009-S1L1-1.xml", 0.01),
        ("caviar-corridor/cols1gt.xml", 0.01),
        ("tud-stadtmitte/TUD-Stadtmitte.xml", 1.6),
    ],
)
def test_cvml_agrees_with_the_same_truth_as_mot(real_data, name, tolerance):
    path = real_data / "sequences" / name
    cvml, mot = (read_labels(file).labels.boxes for file in (path, path.with_name("gt.txt")))
    assert cvml.frame.tolist() == mot.frame.tolist()
    np.testing.assert_allclose(cvml.box, mot.box, atol=tolerance)
