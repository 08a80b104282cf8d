import shutil

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.footage.images import write_image
from crowdview.pipeline.batch import entries_of, entries_under
from tests.pipeline.commands import files_in, run_detect
from tests.pipeline.stage import picture, walk

QUICK = "--method", "full-body"


@pytest.fixture
def archive(tmp_path):
    for start, name in enumerate(["gate/10.mp4", "gate/9.mp4", "hall/monday/9.mp4"]):
        (tmp_path / "archive" / name).parent.mkdir(parents=True, exist_ok=True)
        walk(tmp_path / "archive" / name, 2, 4 * start)
    return tmp_path / "archive"


def test_each_recording_gets_a_result_and_bad_ones_are_listed_at_the_end(archive, tmp_path):
    (archive / "gate/1.mp4").write_text("no video")
    with pytest.raises(CrowdviewError, match=r"1 of 4 inputs failed.\n.*gate/1.mp4"):
        run_detect(archive, "-o", tmp_path / "out", *QUICK)
    results = files_in(tmp_path / "out")
    assert sorted(results) == ["gate/10.txt", "gate/9.txt", "hall/monday/9.txt"]
    run_detect(archive / "gate/10.mp4", "-o", tmp_path / "alone.txt", *QUICK, "--rescan")
    assert results["gate/10.txt"] == (tmp_path / "alone.txt").read_bytes() != results["gate/9.txt"]


def test_a_folder_is_still_one_footage_for_one_file_or_among_several_inputs(archive, tmp_path):
    said = run_detect(archive / "gate", "-o", tmp_path / "gate.txt", *QUICK)
    assert "joined" in said
    assert "on 4 frames" in said
    run_detect(archive / "gate", archive / "hall/monday", "-o", tmp_path / "out", *QUICK)
    assert files_in(tmp_path / "out")["gate.txt"] == (tmp_path / "gate.txt").read_bytes()


def test_a_second_run_does_only_what_is_new(archive, tmp_path):
    command = archive, "-o", tmp_path / "out", *QUICK
    assert "Detecting in gate/10.mp4 (2 of 3)" in run_detect(*command)
    walk(archive / "gate/11.mp4", 2, 20)
    assert "Wrote 1 result; 3 up to date" in run_detect(*command)
    assert "Wrote 4 results" in run_detect(*command, "--rescan", "--force")


@pytest.mark.parametrize("change", ["output", "footage", "settings", "frames"])
def test_what_is_out_of_date_or_edited_is_replaced_only_by_force(archive, tmp_path, change):
    out, command = tmp_path / "out", [archive / "hall", "-o", tmp_path / "out", *QUICK]
    run_detect(*command)
    if change == "output":
        (out / "monday/9.txt").write_text("mine")
    elif change == "footage":
        shutil.copy2(archive / "gate/9.mp4", archive / "hall/monday/9.mp4")
    else:
        command += ["--threshold", "4"] if change == "settings" else ["--frames", "2"]
    before = files_in(out)
    with pytest.raises(CrowdviewError, match="--force"):
        run_detect(*command)
    assert files_in(out) == before
    run_detect(*command, "--force")
    assert files_in(out) != before


def test_every_recording_has_a_name_of_its_own(tmp_path):
    for name in ["a.mp4", "a.mkv", "b.MP4", "b.jpg", "notes.txt", ".trash/c.mp4", "z/c.avi"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "stills/img1").mkdir(parents=True)
    write_image(tmp_path / "stills/img1/1.png", picture())
    (tmp_path / "latest").symlink_to(tmp_path / "z")
    (tmp_path / "z/up").symlink_to(tmp_path)
    names = [str(entry.target.relative_to(tmp_path)) for entry in entries_under(tmp_path, tmp_path)]
    assert names == ["a.mkv.txt", "a.mp4.txt", "b.txt", "stills.txt", "z/c.txt"]


def test_inputs_are_named_as_they_were_given(tmp_path):
    inputs = [tmp_path / name for name in ("2026.03.14", "2026.03.15", "gate.mp4", "loop.mp4")]
    for folder in inputs[:2]:
        folder.mkdir()
    inputs[2].symlink_to(tmp_path / "5f3a.mp4")
    inputs[3].symlink_to(inputs[3])
    names = [entry.target.name for entry in entries_of(inputs, tmp_path)]
    assert names == ["2026.03.14.txt", "2026.03.15.txt", "gate.txt", "loop.txt"]


def test_links_to_a_disk_that_is_not_there_are_reported(archive, tmp_path):
    for name in ("sunday", "0900.mp4"):
        (archive / "hall" / name).symlink_to(tmp_path / "unmounted" / name)
    with pytest.raises(CrowdviewError, match=r"2 of 3 inputs failed.\n.*0900.mp4.*\n.*sunday"):
        run_detect(archive / "hall", "-o", tmp_path / "out", *QUICK)


def test_a_slash_makes_a_folder_and_several_inputs_need_one(archive, tmp_path):
    run_detect(archive / "gate/9.mp4", "-o", f"{tmp_path}/out/", *QUICK)
    assert list(files_in(tmp_path / "out")) == ["9.txt"]
    with pytest.raises(CrowdviewError, match="give a folder"):
        run_detect(archive / "gate", archive / "hall", "-o", tmp_path / "both.txt")


@pytest.mark.parametrize("name", ["one.txt", "one.crowdview"])
def test_a_single_output_needs_force_even_when_it_is_up_to_date(archive, tmp_path, name):
    command = archive / "gate/9.mp4", "-o", tmp_path / name, *QUICK
    run_detect(*command)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(CrowdviewError, match="--force"):
        run_detect(*command)
    assert (tmp_path / name).read_bytes() == before
    assert "Wrote" in run_detect(*command, "--force")


def test_an_empty_archive_and_an_unknown_format_are_refused(tmp_path):
    with pytest.raises(CrowdviewError, match="holds no videos"):
        run_detect(tmp_path, "-o", tmp_path / "out")
    with pytest.raises(CrowdviewError, match="must end in"):
        run_detect(tmp_path, "-o", tmp_path / "out.json")
    assert not list(tmp_path.iterdir())
