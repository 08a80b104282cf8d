"""Kill an editing process again and again. Run as a program, so that it forks with no threads."""

import os
import random
import signal
import sqlite3
import sys
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from crowdview.project import Project, commands, unnamed_projects
from tests.project.support import at, do, hypotheses, project_of, walk

FRAMES = (10, 70, 130)
"""In three blocks, so that half an edit would show."""


def position(project):
    """Each edit moves three boxes down by a pixel."""
    moved = {at(project, frame).box[0, 1] - 20 for frame in FRAMES}
    assert moved == {project.edit_count}
    return project.edit_count


def edit_for_ever(path, pipe):
    project = Project.open(path) if path else project_of(walk(1, 140))
    run = next(iter(project.runs), None) or project.runs.start("run", {})
    os.write(pipe, b"%d\n" % project.edit_count)
    for turn in count(1):
        rows = project.truth.labels(FRAMES).boxes
        do(project, commands.move, rows, rows.box + (0, 1, 0, 0))  # noqa: RUF005
        assert not project.problem
        os.write(pipe, b"%d\n" % project.edit_count)
        run.put(project.edit_count, hypotheses(3))
        if path and turn % 3 == 0:
            project.close()
            project = Project.open(path)
            (run,) = project.runs


def kill_one(path, delay, at_least):
    """The number of edits that the process confirmed."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            edit_for_ever(path, writer)
        finally:
            os._exit(1)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        lines = [pipe.readline() for _ in range(at_least + 1)]
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        return int([*lines, *pipe][-1])


def check(path, confirmed):
    with Project.open(path) as project:
        done = position(project)
        assert confirmed <= done <= confirmed + 1
        if project.undo():
            assert position(project) == done - 1
        (run,) = project.runs
        assert len(run.labels().boxes) == 3 * len(run.analysed())
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def main(folder, kills):
    random.seed(0)
    path = Path(folder, "p.crowdview")
    with project_of(walk(1, 140)) as project:
        project.save_as(path)
    for kill in range(kills):
        if kill % 10:
            check(path, kill_one(path, random.uniform(0, 0.03), at_least=0))
        else:
            confirmed = kill_one(None, random.uniform(0, 0.005), at_least=3)
            (offered,) = unnamed_projects()
            assert offered.edits >= confirmed >= 3
            check(offered.path, confirmed)
            offered.discard()
    with Project.open(path) as project:
        print(project.edit_count)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
