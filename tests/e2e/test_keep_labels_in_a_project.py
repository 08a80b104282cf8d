import json

from crowdview.project import Project, commands
from tests.formats.support import image_folder, save

TRUTH = "1,1,11.00,21.00,10.00,20.00,1,-1,-1,-1\n3,2,5.50,6.25,8.00,9.00,1,-1,-1,-1\n"
FOUND = "1,-1,11.00,21.00,10.00,20.00,0.75,-1,-1,-1\n"


def test_truth_and_detections_go_into_a_project_and_are_scored_while_it_is_open(
    crowdview, tmp_path
):
    path, back = tmp_path / "p.crowdview", tmp_path / "back.txt"
    found = save(tmp_path / "det.txt", FOUND)
    assert crowdview("convert", save(tmp_path / "gt.txt", TRUTH), path).returncode == 0
    assert "--force" in crowdview("convert", found, path).stderr
    assert crowdview("convert", found, path, "--force").returncode == 0
    assert crowdview("convert", path, back).returncode == 0
    assert back.read_text() == TRUTH
    with Project.open(path) as project:
        project.apply(commands.delete(project.truth, project.truth.on_frame(3)))
        assert json.loads(crowdview("eval", path, path, "--json").stdout)["ap"] == 1
        facts = json.loads(crowdview("info", path, "--json").stdout)
    assert facts.items() >= {"format": "crowdview", "boxes": 1, "edits": 1, "runs": ["det"]}.items()


def test_detect_writes_a_project_that_converts_to_its_detections(
    crowdview, tmp_path, published_model_path, real_data
):
    footage, path = real_data / "sequences/tud-campus", tmp_path / "p.crowdview"
    options = ("--frames", "2:2", "--min-height", "200", "--model", published_model_path)
    for output in (path, tmp_path / "direct.txt"):
        assert crowdview("detect", footage, "-o", output, *options).returncode == 0
    assert crowdview("convert", path, tmp_path / "via.txt").returncode == 0
    assert (tmp_path / "via.txt").read_text() == (tmp_path / "direct.txt").read_text() != ""


def test_a_failed_detection_leaves_no_project(crowdview, tmp_path):
    images = image_folder(tmp_path / "images", ["1.png"]).path
    done = crowdview("detect", images, "-o", tmp_path / "p.crowdview", "--frames", "5:6")
    assert "no frame 5" in done.stderr
    assert list(tmp_path.iterdir()) == [images]
