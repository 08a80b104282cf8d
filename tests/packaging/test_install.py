"""The bundle's install and uninstall, around a stand-in for the program."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripts are for Linux")
ROOT = Path(__file__).parents[2]


@pytest.fixture
def bundle(tmp_path):
    bundle = tmp_path / "bundle"
    shutil.copytree(ROOT / "packaging/bundle/linux", bundle / "desktop")
    shutil.copytree(ROOT / "resources", bundle / "_internal/resources")
    for script in ("install", "uninstall"):
        shutil.move(bundle / "desktop" / script, bundle)
    (bundle / "crowdview").write_text('#!/bin/sh\nprintf "%s|" "$@" >"$HOME/started"\n')
    (bundle / "crowdview").chmod(0o755)
    return bundle


def run(home, *command):
    subprocess.run(command, env={"HOME": str(home), "PATH": os.environ["PATH"]}, check=True)


@pytest.mark.skipif(not shutil.which("gio"), reason="it needs GLib's gio")
def test_the_entry_starts_the_program_from_an_odd_home(bundle, tmp_path):
    home, project = tmp_path / 'a "b" $c 100%', tmp_path / "my work.crowdview"
    run(home, bundle / "install")
    run(home, "gio", "launch", home / ".local/share/applications/crowdview.desktop", project)
    started, deadline = home / "started", time.monotonic() + 20
    while not (started.exists() and started.read_text()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert started.read_text() == f"desktop|{project}|"


def test_work_and_another_installs_command_are_left_alone(bundle, tmp_path):
    local = tmp_path / "home/.local"
    theirs = [local / "bin/crowdview", local / "share/crowdview/unnamed/work.crowdview"]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    for script in (bundle / "install", bundle / "install", local / "lib/crowdview/uninstall"):
        run(local.parent, script)
    assert {path for path in local.rglob("*crowdview*") if path.is_file()} == set(theirs)
    assert [path.read_text() for path in theirs] == ["mine", "mine"]
