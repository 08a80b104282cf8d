import csv
import json

import pytest
from typer.testing import CliRunner

from crowdview.cli.app import app
from crowdview.core.errors import CrowdviewError
from crowdview.experiments.collection import find_members
from crowdview.footage.images import write_image
from crowdview.pipeline.cache import ScanCache
from tests.pipeline.stage import picture

PAIR = "".join(f"{n},-1,{x},1,40,100,{s}\n" for n in (1, 2) for x, s in ((1, 0.9), (9, 0.8)))
"""Two people with an IoU of two thirds."""


@pytest.fixture
def collection(tmp_path, qapp):
    for number, (name, people) in enumerate({"=a_1 & 50%": (1, 9), "b": (1,)}.items()):
        folder = tmp_path / "collection" / name
        for part in ("img1", "gt", "det"):
            (folder / part).mkdir(parents=True)
        for frame in (1, 2):
            write_image(folder / f"img1/{frame}.png", picture((20, 20), pan=2 * number + frame))
        rows = (f"{n},{x},{x},1,40,100,1\n" for n in (1, 2) for x in people)
        (folder / "gt/gt.txt").write_text("".join(rows))
        (folder / "det/det.txt").write_text(PAIR)
    return tmp_path / "collection"


def sweep(collection, *options):
    arguments = ["sweep", collection, "-o", collection.parent / "out", "--method", "nms", *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_sweep_of_each_sequence_s_candidates_gives_tables_and_a_plot(collection):
    varied = "--vary", "most_overlap=0.5,0.8", "--vary", "longest-gap=0"
    done = sweep(collection, *varied, "--candidates", "det/det.txt")
    assert "Best AP: most_overlap=0.8, longest_gap=0" in done.stdout
    out = collection.parent / "out"
    with (out / "ablation.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["most_overlap"], row["ap"]) for row in csv.DictReader(file)]
    assert rows == [("0.5", "0.75"), ("0.8", "1.0")]
    assert "\n'=a_1 & 50%,0.5," in (out / "sequences.csv").read_text("utf-8-sig")
    latex = (out / "sequences.tex").read_text()
    assert r"most overlap & longest gap & =a\_1 \& 50\% & b & mean \\" in latex
    assert r"$0.5$ & $0$ & $0.500$ & $\mathbf{1.000}$ & $0.750$ \\" in latex
    assert "1.000 at 0.8" in (out / "plot.svg").read_text()
    with pytest.raises(CrowdviewError, match="already exists"):
        sweep(collection, *varied)


def test_one_at_a_time_starts_from_the_base_and_scans_each_frame_once(collection, monkeypatch):
    stored, put = [], ScanCache.put
    monkeypatch.setattr(ScanCache, "put", lambda *given: stored.append(given[1]) or put(*given))
    sweep(collection / "b", "--vary", "threshold=0.4")
    scans = len(stored)
    varied = "--vary", "threshold=0.2,0.3", "--vary", "most_overlap=0.9", "--one-at-a-time"
    done = sweep(collection / "b", *varied, "--threshold", 0.3, "--json", "--force")
    tried = [row["constants"] for row in json.loads(done.stdout)["means"]]
    assert tried == [tried[0], tried[0] | {"threshold": 0.2}, tried[0] | {"most_overlap": 0.9}]
    assert len(stored) == scans > 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["overlap=1"], "has no constant 'overlap'"),
        (["most_overlap=0.5,7"], "must be a number from"),
        (["most_overlap"], "Write a constant and its values"),
        (["threshold=0.1", "--vary", "threshold=0.2"], "varied twice"),
        (["threshold=0.1", "--frames", "9:"], "no labelled frame"),
        (["threshold=0.1", "--candidates", "absent.txt"], "no candidates of its own"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(collection, options, words):
    with pytest.raises(CrowdviewError, match=words):
        sweep(collection, "--vary", *options)
    assert not (collection.parent / "out").exists()


def test_footage_and_truth_are_paired_by_folder_or_by_name(tmp_path):
    (tmp_path / "a").mkdir()
    for name in ("a/video.mp4", "a/gt.txt", "b.avi", "b.xml", "c.mp4", "notes.txt"):
        (tmp_path / name).touch()
    members, left_out = find_members(tmp_path)
    pairs = [(member.footage.name, member.truth.name) for member in members]
    assert (pairs, left_out) == ([("video.mp4", "gt.txt"), ("b.avi", "b.xml")], ["c", "notes"])
