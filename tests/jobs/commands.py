"""`crowdview detect` in this process, which spares each test the program's start."""

import io
from contextlib import redirect_stderr

from crowdview.cli.app import app


def run_detect(*arguments):
    """What it said. An error is raised."""
    with redirect_stderr(io.StringIO()) as said:
        app(["detect", "--min-height", "70", *map(str, arguments)], standalone_mode=False)
    return said.getvalue()


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
