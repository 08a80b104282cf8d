"""Commands in this process, which spares each test the program's start."""

import io
from contextlib import redirect_stderr

from crowdview.cli.app import app


def run_command(*arguments):
    """What it said on stderr. An error is raised."""
    with redirect_stderr(io.StringIO()) as said:
        app(list(map(str, arguments)), standalone_mode=False)
    return said.getvalue()


def run_detect(*arguments):
    return run_command("detect", "--min-height", "70", *arguments)


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
