import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo, Labels
from crowdview.core.table import BoxTable
from crowdview.project import Project, ProjectInUse, unnamed_projects
from crowdview.project import commands as c
from crowdview.project.exchange import project_output, read_project
from crowdview.project.files import connect, sqlite_uri
from crowdview.project.unnamed import unnamed_work
from tests.project.support import (
    BOX,
    assert_same_labels,
    assert_same_truth,
    at,
    do,
    hypotheses,
    labels_of,
    project_of,
    reopened,
    walk,
)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "监控 #1?.crowdview"
    with project_of(walk(1, 2000)) as project:
        project.save_as(path)
    return path


@contextmanager
def full_disk():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def bound_by_permissions():
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_every_field_of_the_labels_is_kept(tmp_path):
    columns = {
        "score": [0.1, np.nan],
        "track": [2**53, -1],
        "class_index": [1, 0],
        **dict.fromkeys(("ignore", "region", "occluded", "keyframe"), (True, False)),
        "visibility": [1 / 3, np.nan],
        "visible_box": [BOX, [np.nan] * 4],
        "origin": [3, 1],
        "attributes": [{"a": [1, {"b": None}], "名": "'; --"}, None],
    }
    labels = Labels(
        BoxTable.build([1, 900], [BOX, (-0.1, 1e6, 1 / 7, 2)], **columns),
        ("行人", "car"),
        frozenset({"行人"}),
        walk(5, 5),
        {1: FrameInfo("a\udcff.jpg", (4, 5), "x"), 2: FrameInfo(image_id=0)},
        np.array([1, 2, 3, 7, 900]),
        {"car": 3},
        (640, 480),
    )
    project = Project.new(truth=labels)
    project.save_as(tmp_path / "p.crowdview")
    assert_same_labels(reopened(project).truth.labels(), labels)


def test_move_undo_reopen_and_redo(path):
    project = Project.open(path)
    before = project.truth
    do(project, c.move, at(project, 7), BOX)
    project.undo()
    project = reopened(project)
    assert_same_truth(project.truth, before)
    assert (project.redo_label, project.redo().go_to) == ("Move box", 7)
    assert at(project, 7).box.tolist() == [list(BOX)]
    project.close()
    assert list(path.parent.iterdir()) == [path]


def test_opening_and_closing_changes_no_byte(path):
    before = path.read_bytes()
    Project.open(path).close()
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_an_import_over_edited_truth_can_be_undone_after_reopening(path):
    project = Project.open(path)
    do(project, c.delete, at(project, 7))
    edited = project.truth
    assert project.replace_truth(labels_of(walk(1, 3)), "other.txt").frames is None
    project = reopened(project)
    assert (project.truth.original.box_count, project.truth.details.source) == (3, "other.txt")
    project.undo()
    assert_same_truth(project.truth, edited)
    assert project.truth.original.box_count == 2000


def test_200_kills_lose_no_confirmed_edit(tmp_path):
    command = [sys.executable, "-m", "tests.project.kills", tmp_path, "200"]
    root, env = Path(__file__).parents[2], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, cwd=root, env=env)
    assert (done.returncode, done.stderr) == (0, "")


def test_unnamed_work_is_offered_back_until_it_is_named(tmp_path):
    project = project_of(walk(1, 9))
    do(project, c.delete, at(project, 1))
    assert (project.path, unnamed_projects()) == (None, [])
    project.close()
    (offered,) = unnamed_projects()
    assert (offered.edits, offered.has_work) == (1, True)
    with Project.open(offered.path) as project:
        assert project.path is None
        project.save_as(tmp_path / "named.crowdview")
        assert (project.undo().label, project.truth.box_count) == ("Delete box", 9)
    assert list(offered.path.parent.iterdir()) == []


def test_a_second_opener_can_read_but_not_write_or_replace(path):
    with Project.open(path) as first:
        do(first, c.delete, at(first, 1))
        with pytest.raises(ProjectInUse, match="another crowdview window"):
            Project.open(path)
        with pytest.raises(ProjectInUse):
            Project.new().save_as(path, replace=True)
        with Project.open(path, read_only=True) as second:
            do(first, c.delete, at(first, 2))
            assert (first.problem, second.truth.box_count) == (None, 1999)
            assert second.undo_label == "Delete box"
    assert Project.open(path).truth.box_count == 1998


@pytest.mark.parametrize("edited_before", [False, True])
def test_a_full_disk_warns_once_and_keeps_edits_until_there_is_room(path, edited_before):
    project, warnings = Project.open(path), []
    project.on_problem(warnings.append)
    if edited_before:
        do(project, c.move, at(project, 900), BOX)
    with full_disk():
        for frame in (1, 2, 3):
            do(project, c.delete, at(project, frame))
        project.undo()
        for refused in (project.save, project.close, lambda: project.save_as(path.parent / "b")):
            with pytest.raises(CrowdviewError, match="Cannot write"):
                refused()
    assert (warnings, project.truth.box_count) == ([project.problem], 1998)
    with Project.open(path, read_only=True) as old:
        assert old.truth.box_count == 2000
    project.save()
    assert project.problem is None
    project = reopened(project)
    assert (project.truth.box_count, project.redo().go_to) == (1998, 3)


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_project_opens_and_its_edits_wait(folder_mode):
    with bound_by_permissions(), tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with project_of(walk(1, 9)) as project:
            project.save_as(path := folder / "p.crowdview")
        before = path.read_bytes()
        path.chmod(0o444)
        folder.chmod(folder_mode)
        project = Project.open(path)
        do(project, c.delete, at(project, 1))
        assert "not saved" in project.problem
        assert (path.read_bytes(), project.truth.box_count) == (before, 8)
        folder.chmod(0o755)
        path.chmod(0o644)
        project.save()
        with reopened(project) as project:
            assert project.truth.box_count == 8


def test_a_project_deleted_while_open_can_be_saved_again(path):
    project = Project.open(path)
    do(project, c.delete, at(project, 1))
    path.unlink()
    do(project, c.delete, at(project, 2))
    assert "moved, replaced or deleted" in project.problem
    project.save_as(path)
    do(project, c.delete, at(project, 3))
    project = reopened(project)
    assert (project.truth.box_count, project.edit_count) == (1997, 3)


def test_the_one_file_holds_every_edit_while_it_is_open(path):
    project, copy = Project.open(path), path.with_name("copy")
    do(project, c.delete, at(project, 1))
    do(project, c.add, [1, 3000], [BOX, BOX])
    # A network share has no shared memory, which the -wal and -shm files rest on.
    assert {file.name for file in path.parent.iterdir()} == {path.name, f"{path.name}-lock"}
    shutil.copy(path, copy)
    assert Project.open(copy).edit_count == 2


@pytest.mark.parametrize(
    ("name", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a b.crowdview"), "file:////server/share/a%20b.crowdview"),
        (PureWindowsPath(r"C:\cams\#1.crowdview"), "file:///C:/cams/%231.crowdview"),
        (PurePosixPath("/cams/5%?.crowdview"), "file:///cams/5%25%3F.crowdview"),
    ],
)
def test_a_uri_names_no_host(name, uri):
    assert sqlite_uri(name) == uri


def test_sqlite_takes_the_uri_of_a_share(path):
    uri = sqlite_uri(PureWindowsPath(f"/{path}"))  # Its first folder stands in for the server.
    with closing(sqlite3.connect(f"{uri}?mode=ro", uri=True)) as database:
        assert database.execute("PRAGMA user_version").fetchall() == [(1,)]


def test_connections_flush_the_drive_on_macos(path):
    with closing(connect(path)) as database:
        assert database.execute("PRAGMA fullfsync").fetchall() == [(1,)]


@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_a_new_project_follows_the_umask(tmp_path, umask):
    before = os.umask(umask)
    try:
        with project_output(tmp_path / "command.crowdview", None, force=False):
            pass
        project = Project.new()
        project.save_as(tmp_path / "window.crowdview")
    finally:
        os.umask(before)
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o666 & ~umask] * 3


def test_a_reader_gets_the_last_whole_state_after_a_kill_in_mid_write(path):
    program = (
        "import os, sqlite3, sys; database = sqlite3.connect(sys.argv[1]);"
        "database.executescript('PRAGMA cache_size = 1; BEGIN; UPDATE entries SET checksum = 0');"
        "os._exit(0)"
    )
    before = path.read_bytes()
    subprocess.run([sys.executable, "-c", program, path], check=True)
    assert path.read_bytes() != before
    assert len(read_project(path).labels.boxes) == 2000


def test_frames_of_a_run_are_written_together_and_on_closing(path, monkeypatch):
    monkeypatch.setattr("crowdview.project.store._BATCH_SECONDS", 1e6)
    with Project.open(path) as project:
        run = project.runs.start("run", {})
        for frame in range(1, 201):
            run.put(frame, hypotheses(1))
        assert len(read_project(path, role="detections").labels.boxes) == 128
    assert len(read_project(path, role="detections").labels.boxes) == 200


def test_a_run_with_no_frame_does_not_hide_the_one_before(path):
    with Project.open(path) as project:
        project.runs.start("first", {}).put(1, hypotheses(3))
        project.runs.start("cancelled", {})
    assert len(read_project(path, role="detections").labels.boxes) == 3


def test_unnamed_runs_are_kept_once_each_if_finished_or_long():
    def leave(method, frames, finished):
        with Project.new() as project:
            run = project.runs.start(method, {"method": method})
            for frame in range(1, frames + 1):
                run.put(frame, found)
            if finished:
                run.finish()
        os.utime(project.location, (next(times),) * 2)
        return project.location

    found, times = hypotheses(1), iter(range(1, 9))
    leave("a", 2, finished=True)
    kept = [leave("a", 2, finished=True), leave("b", 1000, finished=False)]
    leave("c", 999, finished=False)
    assert [work.path for work in unnamed_work()] == kept[::-1]
    assert len(unnamed_projects()) == 2


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


def overwrite(path, start):
    data = path.read_bytes()
    path.write_bytes(data[:start] + b"\x55" * 64 + data[start + 64 :])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: sql(path, "PRAGMA user_version = 2"), "newer crowdview"),
        (lambda path: sql(path, "PRAGMA application_id = 0"), "not a crowdview project"),
        (lambda path: path.write_text("1,2,3"), "not a crowdview project"),
        (lambda path: path.write_text(""), "not a crowdview project"),
        (lambda path: os.truncate(path, 20_000), "is damaged"),
        (lambda path: overwrite(path, 100), "is damaged"),
        (lambda path: overwrite(path, 4096), "is damaged"),
        (lambda path: overwrite(path, path.read_bytes().rindex(b'[["id"') + 200), "is damaged"),
        (lambda path: sql(path, "DELETE FROM entries WHERE key = 3"), "is damaged"),
        (lambda path: sql(path, "DROP TABLE entries"), "is damaged"),
    ],
)
def test_a_bad_file_gets_a_message_and_is_left_alone(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(CrowdviewError, match=message):
        Project.open(path)
    with pytest.raises(CrowdviewError, match="already exists"):
        Project.new().save_as(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
