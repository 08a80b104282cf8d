import json

import pytest
from typer.testing import CliRunner

from crowdview.cli.app import app
from crowdview.core.errors import CrowdviewError
from crowdview.evaluate import evaluate
from crowdview.formats import read_labels

SOURCE = "https://github.com/rbgirshick/voc-dpm"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_one_command_draws_three_figures_and_tabulates_them(real_data, tmp_path, qapp):
    printed = run("experiments", real_data, "-o", tmp_path / "out", "--step", 200).stdout
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert len(results["detectors"]) == 12
    published = [row for row in results["methods"] if row["model"] == "published"]
    assert [(row["sequence"], row["method"]) for row in published] == [
        (sequence, method)
        for sequence in ("caviar-corridor", "pets-s1l1")
        for method in ("paper", "full-body", "mixture")
    ]
    assert all(row["scan_seconds"] > 0 and row["frames"] == "frame 1" for row in published)
    assert "mixture" in printed
    assert "bundled model" in (tmp_path / "out/figure-3.svg").read_text()
    assert "paper protocol, IoU 0.5, frame 1" in (tmp_path / "out/figure-7.svg").read_text()
    with pytest.raises(CrowdviewError, match="already exists"):
        run("experiments", real_data, "-o", tmp_path / "out")


def test_missing_data_is_named_before_anything_is_written(tmp_path):
    with pytest.raises(CrowdviewError, match=f"pets-s1l1/gt.txt.*{SOURCE}"):
        run("experiments", tmp_path, "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("release", ["5", "4.01"])
def test_the_mixture_of_either_release_finds_people(real_data, tmp_path, release):
    model = real_data / f"models/voc-release{release}/VOC2007/person_final.mat"
    folder, found = real_data / "sequences/tud-stadtmitte", tmp_path / "found.txt"
    options = ("--method", "mixture", "--model", model, "--min-height", 120, "--frames", "1:1")
    run("detect", folder / "video.mp4", "-o", found, *options)
    truth = read_labels(folder / "gt.txt", role="truth").labels
    detections = read_labels(found, role="detections").labels
    assert evaluate(truth, detections, frames=range(1, 2)).ap > 0.4


def test_the_mixture_without_its_model_says_where_to_get_it(numbered_clip, tmp_path):
    with pytest.raises(CrowdviewError, match=f"{SOURCE}.*--model"):
        run("detect", numbered_clip, "-o", tmp_path / "found.txt", "--method", "mixture")
