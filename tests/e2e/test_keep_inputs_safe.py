"""No output replaces an input or joins the footage, and outputs get the right permissions."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.detectors.dpm.model_file import load_model, save_model
from crowdview.footage import open_footage
from crowdview.formats import read_labels, write_labels
from tests.footage.clips import write_numbered_images
from tests.gui.labels import write_truth
from tests.pipeline.commands import files_in, run_command

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")


@pytest.fixture(scope="module")
def originals(tmp_path_factory, numbered_clip):
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("cam.mp4", "day/1.mp4", "day/2.mp4", "hour/1.mp4"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(numbered_clip, folder / name)
    write_numbered_images(folder / "frames", 3)
    write_numbered_images(folder / "walk/img1", 3)
    (folder / "walk/seqinfo.ini").write_text("[Sequence]\nframeRate=10\n")
    shutil.copy(min((folder / "frames").iterdir()), folder / "hour/poster.png")
    truth = write_truth(folder / "gt.txt", [1, 2, 3])
    (folder / "zones.json").write_text(json.dumps({"lines": [{"points": [[9, 0], [9, 90]]}]}))
    (folder / "settings.txt").write_text('{"model": "model.npz"}')
    save_model(load_model(None), folder / "model.npz")
    run_command("convert", truth, folder / "p.crowdview", "--footage", folder / "cam.mp4")
    run_command("convert", truth, folder / "voc", "--to", "voc")
    return folder


@pytest.fixture
def inputs(originals, tmp_path, monkeypatch):
    """A copy to work in. Its project finds the copy of its footage by the relative path."""
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "work"))
    return Path.cwd()


def assert_refused(command, reason):
    before = files_in(Path.cwd())
    with pytest.raises(CrowdviewError, match=reason):
        run_command(*command.split(), "--force")
    assert files_in(Path.cwd()) == before


@pytest.mark.parametrize(
    "command",
    [
        "convert gt.txt cam.mp4 --to mot --footage cam.mp4",
        "convert p.crowdview cam.mp4 --to mot",
        "convert gt.txt day/2.mp4 --to mot --footage day",
        "convert gt.txt walk/seqinfo.ini --to mot --footage walk/img1",
        "count day --zones zones.json --tracks gt.txt --csv day/../day/1.mp4",
        "eval gt.txt gt.txt --footage day --csv day/1.mp4",
        "render cam.mp4 -o cam.mp4",
        "render frames --frames 1:1 -o frames/0.png",
        "render walk --frames 1:1 -o walk/img1/0.JPG",
        "render day -o day/0.mkv",
        "render hour --frames 1:1 -o hour/second.png",
        "train --empty cam.mp4 -o cam.mp4",
    ],
)
def test_the_footage_stays_as_it_is(inputs, command):
    assert_refused(command, "the footage")


@pytest.mark.parametrize(
    "command",
    [
        "convert gt.txt gt.txt",
        "convert p.crowdview p.crowdview --footage cam.mp4",
        "convert p.crowdview p.crowdview-journal --to mot",
        "convert voc voc --to yolo",
        "convert voc voc/000001.xml --to cvat",
        "convert voc/000001.xml voc --to voc",
        "count cam.mp4 --zones zones.json --tracks p.crowdview --csv p.crowdview",
        "count cam.mp4 --zones zones.json --settings settings.txt --csv model.npz",
        "detect cam.mp4 --settings settings.txt -o settings.txt",
        "render cam.mp4 --truth gt.txt -o gt.txt",
        "train --start model.npz --split-only -o model.npz",
    ],
)
def test_other_inputs_stay_as_they_are(inputs, command):
    assert_refused(command, "one of the inputs")


@posix_only
def test_links_hide_nothing(inputs):
    Path("soft.txt").symlink_to("cam.mp4")
    Path("hard.txt").hardlink_to("cam.mp4")
    Path("door").symlink_to("frames")
    Path("new.png").symlink_to("frames/0.png")
    Path("day/3.mp4").symlink_to("../cam.mp4")
    for command in (
        "detect cam.mp4 -o soft.txt",
        "convert gt.txt hard.txt --footage cam.mp4",
        "render frames --frames 1:1 -o door/0.png",
        "render frames --frames 1:1 -o new.png",
        "convert gt.txt cam.mp4 --to mot --footage day",
    ):
        assert_refused(command, "the footage")


def test_two_outputs_may_not_differ_only_in_case(inputs):
    assert_refused("count cam.mp4 --zones zones.json --csv a.csv --events A.csv", "two outputs")


def test_a_script_cannot_replace_the_footage(inputs):
    with open_footage("cam.mp4") as footage, pytest.raises(CrowdviewError, match="the footage"):
        write_labels(read_labels("gt.txt").labels, "cam.mp4", "mot", footage=footage, replace=True)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("convert gt.txt frames --to yolo --footage frames", "frames/classes.txt"),
        ("count frames --zones zones.json --tracks gt.txt --csv frames/n.csv", "frames/n.csv"),
        ("render walk --frames 1:1 -o walk/still.png", "walk/still.png"),
        ("render frames -o frames/clip.mp4", "frames/clip.mp4"),
    ],
)
def test_outputs_may_lie_beside_the_frames(inputs, command, output):
    for _ in range(2):
        run_command(*command.split(), "--force")
    assert Path(output).is_file()
    with open_footage(Path(output).parent) as footage:
        assert footage.frame_count == 3


@posix_only
@pytest.mark.parametrize("output", ["loop.txt", "loop.crowdview", "loop --to voc"])
def test_a_loop_of_links_is_reported(inputs, output):
    link = Path(output.split()[0])
    link.symlink_to(link)
    assert_refused(f"convert gt.txt {output}", "Cannot write loop")
    assert link.is_symlink()


@posix_only
def test_a_pipe_is_not_replaced(inputs):
    os.mkfifo("pipe.txt")
    assert_refused("convert gt.txt pipe.txt", "a pipe or a device")


@posix_only
def test_new_files_follow_the_umask_and_replaced_ones_keep_their_mode(inputs):
    def modes():
        return [stat.S_IMODE(file.stat().st_mode) for file in files]

    def write():
        run_command("convert", "gt.txt", "out.txt", "--force")
        run_command("convert", "gt.txt", "out", "--to", "voc", "--force")

    files, usual = [Path("out.txt"), Path("out/000001.xml")], os.umask(0o002)
    try:
        write()
        assert modes() == [0o664, 0o664]
        for file in files:
            file.chmod(0o640)
            os.utime(file, (0, 0))
        write()
    finally:
        os.umask(usual)
    assert modes() == [0o640, 0o640]
    assert all(file.stat().st_mtime > 0 for file in files)


def test_an_output_is_on_the_disk_before_it_takes_its_name(tmp_path, monkeypatch):
    target, flushed = tmp_path / "out.txt", []
    monkeypatch.setattr(os, "fsync", lambda fd: flushed.append((os.fstat(fd), target.exists())))
    with atomic_output(target) as scratch:
        scratch.write_text("whole")
    status, had_its_name = flushed[0]
    assert os.path.samestat(status, target.stat())
    assert not had_its_name
