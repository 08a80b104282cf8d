"""The frame and workspace that each project was last seen at, even if the program was killed.

They are kept outside the project, so that looking at one does not change it.
"""

import json
import threading
from contextlib import suppress
from pathlib import Path

import platformdirs

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.gui.shell.desk import Desk
from crowdview.gui.tasks import Task, Throttle
from crowdview.project.closing import close_in_background

_MOST_PROJECTS = 200
_writing = threading.Lock()


def keep_last_seen(desk: Desk) -> None:
    session, task = desk.session, Task(desk)

    def store() -> None:
        with _writing:
            if project := session.project.file.location:
                _store(project, session.playhead.wanted, session.view.workspace)

    soon = Throttle(desk, 1000, lambda: task.submit(store))
    for signal in (session.playhead.moved, session.view.workspace_changed, session.project.changed):
        signal.connect(soon.ask)
    session.closing.connect(lambda: close_in_background(store))


def return_to_last_seen(desk: Desk, *, technical: bool) -> None:
    """With `technical`, a workspace that is not so is passed over."""
    session = desk.session
    project = session.project.file.location
    match _stored().get(str(project)) if project else None:
        case [int(frame), str(name)]:
            session.playhead.seek(frame)
            if name in desk.workspaces and (desk.workspaces[name].technical or not technical):
                session.view.switch_to(name)


def _path() -> Path:
    return platformdirs.user_state_path("crowdview") / "last-seen.json"


def _stored() -> dict[str, object]:
    try:
        return dict(json.loads(_path().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _store(project: Path, frame: int, workspace: str) -> None:
    stored = _stored()
    if stored.pop(str(project), None) == [frame, workspace]:
        return
    latest = [*stored.items(), (str(project), [frame, workspace])][-_MOST_PROJECTS:]
    with suppress(OSError, CrowdviewError):
        _path().parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(_path(), replace=True) as scratch:
            scratch.write_text(json.dumps(dict(latest)), "utf-8")
