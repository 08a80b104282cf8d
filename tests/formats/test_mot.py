import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable
from crowdview.formats import PersonClassNeeded, export_losses, read_labels, write_labels
from crowdview.formats.mot import format_rows
from tests.formats.support import class_names, labels_of, mixed_labels, read, round_trip, save

CLEAN = "1,1,11.5,21,30,60.25,1,-1,-1,-1\n1,2,101,51,20,40,0,-1,-1,-1\n2,1,13,21,30,60,1,-1,-1,-1\n"
HEADER = "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces": CLEAN.replace(",", "  "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "spaces after commas": CLEAN.replace(",", ", "),
    "header": HEADER + CLEAN,
    "title": "Camera 2, 2024\n\n" + HEADER.upper() + CLEAN,
    "unknown header": "a,b,c,d,e,f,g,h,i,j\n" + CLEAN,
    "remarks": "Remark," + HEADER + "".join(f'"ok, seen",{row}\n' for row in CLEAN.split()),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,,,,,,\n\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "quoted": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.split()),
    "other columns": ",Y1,X1,X2,Y2,Track ID,Frame,Flag\n"
    "0,21,11.5,41.5,81.25,1,1,1\n1,51,101,121,91,2,1,0\n2,21,13,43,81,1,2,1\n",
}


@pytest.mark.parametrize("style", SAVED_AS)
def test_files_as_people_save_them_read_like_clean_ones(tmp_path, style):
    boxes = read(tmp_path / "gt.txt", SAVED_AS[style]).labels.boxes
    assert boxes.box.tolist() == [[10.5, 20, 30, 60.25], [100, 50, 20, 40], [12, 20, 30, 60]]
    assert boxes.frame.tolist() == [1, 1, 2]
    assert boxes.track.tolist() == [1, 2, 1]
    assert boxes.ignore.tolist() == [False, True, False]
    assert np.isnan(boxes.score).all()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,1,abc,21,30,60,1,-1,-1,-1", "column 3 is 'abc'"),
        ("2,1,,21,30,60,1,-1,-1,-1", "column 3 is missing"),
        ("2,1,nan,21,30,60,1,-1,-1,-1", "finite"),
        ("2,1,1e999,21,30,60,1,-1,-1,-1", "finite"),
        ("2,1,13,21", "4 columns"),
        ("2.5,1,13,21,30,60,1,-1,-1,-1", "whole number"),
        ("-2,1,13,21,30,60,1,-1,-1,-1", "0 or more"),
        ("999999999999,1,13,21,30,60,1,-1,-1,-1", "limit"),
        ("2,1,13,21,1e30,60,1,-1,-1,-1", "limit"),
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_a_bad_row_names_file_line_and_cause(tmp_path, row, cause, first):
    text, line = (f"\n{row}\n{CLEAN}", 2) if first else (f"{CLEAN}\n{row}\n", 5)
    with pytest.raises(CrowdviewError, match=rf"gt\.txt, line {line}: .*{cause}"):
        read(tmp_path / "gt.txt", text)


@pytest.mark.parametrize("text", ["1;1;1,234;21;30;60\n", "1,1,11,5,21,5,30,60,1,-1,-1,-1\n"])
def test_commas_that_could_mean_two_things_are_refused(tmp_path, text):
    with pytest.raises(CrowdviewError, match=r"line 1: .*decimals"):
        read(tmp_path / "gt.txt", text)


def test_detections_keep_negative_and_zero_scores(tmp_path):
    text = "2,-1,1,1,9,9,-0.5\n1,-1,1,1,9,9,0\n1,-1,1,1,9,9,2.5\n"
    boxes = read(tmp_path / "det.txt", text).labels.people()
    assert boxes.score.tolist() == [0, 2.5, -0.5]
    assert not boxes.ignore.any()


def test_the_role_settles_a_column_of_zeros_and_ones(tmp_path):
    path = save(tmp_path / "a.txt", "1,-1,1,1,9,9,0\n1,-1,5,5,9,9,1\n")
    assert read_labels(path, role="truth").labels.boxes.ignore.tolist() == [True, False]
    detections = read(path, CLEAN, role="detections").labels.boxes
    assert detections.score.tolist() == [1, 0, 1]
    assert not detections.ignore.any()


def test_world_coordinates_are_not_classes(tmp_path):
    labels = read(tmp_path / "gt.txt", "1,1,8,9,6,21,1,4,0.5,0\n").labels
    assert len(labels.people()) == 1
    assert np.isnan(labels.boxes.visibility).all()


def test_scoring_sees_pedestrians_and_every_row_flagged_zero(tmp_path):
    text = "1,1,1,1,9,9,1,1,0.25\n1,2,1,1,9,9,0,3,1\n1,3,1,1,9,9,1,3,1\n"
    labels = read(tmp_path / "gt.txt", text).labels
    assert labels.people().track.tolist() == [1, 2]
    write_labels(labels, tmp_path / "out.txt", "mot")
    assert (tmp_path / "out.txt").read_text().splitlines() == [
        "1,1,1.00,1.00,9.00,9.00,1,1,0.25",
        "1,2,1.00,1.00,9.00,9.00,0,3,1.00",
        "1,3,1.00,1.00,9.00,9.00,1,3,1.00",
    ]


def test_rows_from_frame_zero_keep_their_own_class_and_report_the_shift(tmp_path):
    path = save(tmp_path / "gt.txt", "0,7,5,5,9,9,1,1,1\n1,8,5,5,9,9,1,2,1\n")
    with pytest.raises(PersonClassNeeded) as needed:
        read_labels(path)
    assert needed.value.classes == ("1", "2")
    imported = read_labels(path, person="2")
    assert imported.labels.people().frame.tolist() == [2]
    assert imported.frame_offset == 1
    assert any("+1" in note for note in imported.notes)


def test_labels_txt_names_the_classes_from_one(tmp_path):
    save(tmp_path / "labels.txt", "car\nPerson\n")
    labels = read(tmp_path / "gt.txt", "1,1,5,5,9,9,1,1,1\n1,2,5,5,9,9,1,2,1\n").labels
    assert class_names(labels) == ["car", "Person"]
    assert labels.people().track.tolist() == [2]


def test_a_challenge_folder_gives_its_truth_or_its_detections(tmp_path):
    save(tmp_path / "gt/gt.txt", CLEAN)
    save(tmp_path / "det/det.txt", "1,-1,1,1,9,9,0.5\n")
    save(tmp_path / "tracker.txt", CLEAN * 2)
    save(tmp_path / "seqinfo.ini", "[Sequence]\nimWidth=64\nimHeight=48\n")
    truth = read_labels(tmp_path).labels
    assert (len(truth.boxes), truth.size, truth.covered) == (3, (64, 48), None)
    assert len(read_labels(tmp_path, role="detections").labels.boxes) == 1


def test_an_empty_file_is_an_error_unless_allowed(tmp_path):
    with pytest.raises(CrowdviewError, match="is empty"):
        read(tmp_path / "det.txt", "\n")
    assert len(read(tmp_path / "det.txt", "", allow_empty=True).labels.boxes) == 0
    assert len(read(tmp_path / "det.txt", HEADER, allow_empty=True).labels.boxes) == 0


def test_untracked_truth_gets_distinct_ids_and_detections_get_minus_one(tmp_path):
    assert round_trip(labels_of([1, 1, 2]), tmp_path, "mot").boxes.track.tolist() == [1, 2, 3]
    table = BoxTable.build(3, [[0, 1.5, 2, 3.125]], score=-0.25)
    assert format_rows(table) == "3,-1,1.00,2.50,2.00,3.125,-0.25,-1,-1,-1\n"


@pytest.mark.parametrize("format", ["mot", "cvml"])
def test_a_format_without_classes_never_turns_a_car_into_a_person(tmp_path, format):
    labels = mixed_labels()
    assert any("2 boxes" in loss for loss in export_losses(labels, format))
    assert round_trip(labels, tmp_path, format).boxes.track.tolist() == [1, 1, 3, 1]
