import csv
import json

import pytest
from PIL import Image

from crowdview.formats import read_labels
from crowdview.project.exchange import project_output


def write_mot(path, *rows):
    """Each row is frame, left and score."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{n},-1,{x},1,40,100,{score},-1,-1,-1\n" for n, x, score in rows))
    return path


@pytest.fixture
def truth(tmp_path):
    return write_mot(tmp_path / "truth/a/gt/gt.txt", (1, 1, 1), (2, 1, 1))


@pytest.fixture
def detections(tmp_path):
    return write_mot(tmp_path / "run/a.txt", (1, 1, 0.9), (1, 500, 0.8))


def figures(process):
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def test_score_one_sequence_and_plot_it_with_no_display(crowdview, truth, detections, tmp_path):
    plot = tmp_path / "curve.pdf"
    report = figures(crowdview("eval", truth, detections, "--json", "--plot", plot))
    expected = {"protocol": "paper", "iou": 0.5, "frames": "frames 1 to 2", "ap": 0.5}
    expected |= {"true_positives": 1, "false_positives": 1, "missed": 1}
    assert report.items() >= expected.items()
    assert plot.read_bytes().startswith(b"%PDF")


def test_read_every_analysis_as_text(crowdview, truth, detections):
    options = ["--protocol", "coco", "--frames", "1:1", "--by", "visibility", "--errors", "--curve"]
    process = crowdview("eval", truth, detections, "--compare", truth, *options)
    for words in (
        "coco protocol, IoU 0.50:0.95, frame 1",
        "AP 1.0000, AP50 1.0000",
        "precision 0.5000",
        "by visibility (estimated)",
        "badly placed",
        "gained 0, lost 0",
    ):
        assert words in process.stdout


def test_score_a_folder_into_a_spreadsheet(crowdview, truth, detections, tmp_path):
    write_mot(tmp_path / "truth/=1+1/gt.txt", (1, 1, 1), (1, 200, 1))
    write_mot(tmp_path / "run/=1+1.txt", (1, 1, 0.95), (1, 200, -0.5))
    write_mot(tmp_path / "truth/unrun/gt.txt", (1, 1, 1))
    sheet = tmp_path / "figures.csv"
    process = crowdview("eval", tmp_path / "truth", tmp_path / "run", "--json", "--csv", sheet)
    report = figures(process)
    assert [row["ap"] for row in report["sequences"]] == [1, 0.5]
    assert (report["frames"], report["ap"]) == ("3 frames of 2 sequences", (2 + 3 / 4) / 4)
    assert "Not scored, for want of truth or detections: unrun" in process.stderr
    with sheet.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["table"] == "summary"]
    assert [row["sequence"] for row in rows] == ["'=1+1", "a", "overall"]
    assert rows[0]["best_f1_cutoff"] == "-0.5"


def test_a_detector_that_found_nobody(crowdview, truth, tmp_path):
    nobody = write_mot(tmp_path / "nobody.txt")
    report = figures(crowdview("eval", truth, nobody, "--protocol", "caltech", "--json"))
    assert (report["log_average_miss_rate"], report["missed"]) == (1, 2)


def test_no_truth_is_not_a_number(crowdview, truth, tmp_path):
    detections = write_mot(tmp_path / "late.txt", (3, 1, 0.5))
    assert "AP: no truth" in crowdview("eval", truth, detections, "--frames", "3").stdout
    empty = crowdview("eval", write_mot(tmp_path / "empty.txt"), detections)
    assert empty.returncode == 1
    assert "is empty, so there is no truth" in empty.stderr


def test_detections_on_other_frames_get_a_message_and_can_be_lined_up(crowdview, truth, tmp_path):
    late = write_mot(tmp_path / "late.txt", (101, 1, 0.5), (102, 1, 0.5))
    assert "share no frame" in crowdview("eval", truth, late).stderr
    assert figures(crowdview("eval", truth, late, "--frame-offset", "100", "--json"))["ap"] == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--protocol", "kitti"], "Choose from paper"),
        (["--frames", "50:60"], "No frame of those chosen"),
        (["--compare", "absent.txt"], "absent.txt"),
        (["--plot", "curve.gif"], ".png"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(
    crowdview, truth, detections, tmp_path, options, words
):
    process = crowdview("eval", truth, detections, "--csv", tmp_path / "figures.csv", *options)
    assert (process.returncode, process.stdout) == (1, "")
    assert words in process.stderr.splitlines()[-1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "truth"]


def test_a_detector_s_output_is_cut_as_in_the_window_and_a_tracker_s_is_not(crowdview, tmp_path):
    walker = "1,1,1,1,40,100,1\n2,1,1,1,40,100,1\n"
    weak, loose = "2,2,200,1,40,100,0.2\n", "2,-1,400,1,40,100,0.7\n"
    for name, text in {"gt": walker, "found": walker + weak + loose, "own": walker + weak}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    found = crowdview("eval", tmp_path / "gt.txt", tmp_path / "found.txt", "--json")
    expected = {"cutoff": 0.5, "false_positives": 1, "mota": 1, "idf1": 1, "hota": 1, "assa": 1}
    assert figures(found).items() >= expected.items()
    assert "use the cut-off 0.5" in found.stderr
    own = figures(crowdview("eval", tmp_path / "gt.txt", tmp_path / "own.txt", "--json"))
    assert (own["cutoff"], own["mota"], own["deta"]) == (None, 0.5, pytest.approx(2 / 3))


def test_no_output_replaces_an_input_or_joins_the_footage(crowdview, truth, detections, tmp_path):
    before, frames = detections.read_bytes(), tmp_path / "frames"
    process = crowdview(
        "eval", tmp_path / "truth", tmp_path / "run", "--csv", detections, "--force"
    )
    assert "is one of the inputs" in process.stderr
    assert detections.read_bytes() == before
    frames.mkdir()
    Image.new("RGB", (64, 128)).save(frames / "1.png")
    process = crowdview("eval", truth, detections, "--footage", frames, "--plot", frames / "0.png")
    assert "would become part of the footage" in process.stderr
    assert not (frames / "0.png").exists()


def test_choose_a_project_s_runs_by_name(crowdview, truth, detections, tmp_path):
    path, people = tmp_path / "study.crowdview", read_labels(truth, role="truth").labels
    with project_output(path, None, force=False, truth=people) as project:
        for labels in (read_labels(detections).labels, people):
            project.runs.add_imported("mine", labels)
    report = figures(crowdview("eval", path, "--run", "mine", "--compare-run", "mine 2", "--json"))
    assert (report["ap"], report["comparison"]["baseline_ap"]) == (0.5, 1)
    assert "Choose from 'mine', 'mine 2'." in crowdview("eval", truth, path, "--run", "x").stderr
