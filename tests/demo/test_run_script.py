"""`./run` in a copy of the clone, on a pretend Debian whose tools only log their arguments."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the script is for Linux")

CLONE = Path(__file__).parents[2]


class Machine:
    def __init__(self, folder):
        self.folder = folder
        for name in ("run", "packaging/install-packages"):
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(CLONE / name, folder / name)
        for name in ("bin/uv", "bin/apt-get", "bin/dpkg-query", ".venv/bin/crowdview"):
            self.add_tool(name)
        self.add_tool("bin/id", "echo 1000")
        for name in ("dirname", "readlink", "sed", "tr", "grep", "env"):
            (folder / "bin" / name).symlink_to(shutil.which(name))

    def add_tool(self, name, script=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\necho "{path.name} $*" >> "{self.folder}/log"\n{script}\n')
        path.chmod(0o755)

    def run(self, *arguments):
        command, environment = [self.folder / "run", *arguments], {"PATH": f"{self.folder}/bin"}
        return subprocess.run(command, env=environment, input="", capture_output=True, text=True)

    def calls(self, tool):
        lines = (self.folder / "log").read_text().splitlines()
        return [line for line in lines if line.startswith(f"{tool} ")]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    "arguments", [["detect", "a b.mp4"], ["demo", "--save", "x"], ["open", "--help"], ["eval"]]
)
def test_commands_without_qt_install_no_libraries(machine, arguments):
    machine.add_tool(".venv/bin/crowdview", r'printf "%s\n" "$@"')
    assert machine.run(*arguments).stdout.splitlines() == arguments
    assert not machine.calls("apt-get")


@pytest.mark.parametrize(
    ("arguments", "window"),
    [([], True), (["demo"], True), (["render"], False), (["eval", "--plot", "a.png"], False)],
)
def test_root_gets_the_libraries_that_the_command_needs(machine, arguments, window):
    machine.add_tool("bin/id", "echo 0")
    assert machine.run(*arguments).returncode == 0
    install = machine.calls("apt-get")[-1]
    assert "libegl1" in install
    assert ("libxcb-cursor0" in install) == window


def test_without_root_the_line_to_run_names_only_what_is_missing(machine):
    listing = [
        *("installed libdbus-1-3", "installed libfontconfig1", "installed libgl1"),
        "installed libglib2.0-0t64 libglib2.0-0 (= 2.84)",
        "config-files libxkbcommon0",
    ]
    machine.add_tool("bin/dpkg-query", "\n".join(f"echo '{line}'" for line in listing))
    machine.add_tool("bin/sudo", "exit 1")
    result = machine.run("render")
    assert result.returncode == 1
    assert (
        "sudo apt-get install -y --no-install-recommends libegl1 libxkbcommon0\n" in result.stderr
    )
    assert not machine.calls("apt-get") + machine.calls("crowdview")


def test_a_failed_set_up_stops_before_the_program(machine):
    machine.add_tool("bin/uv", '[ "$1" = --version ]')
    assert machine.run("info").returncode != 0
    assert not machine.calls("crowdview")
