import signal
import subprocess
import sys
import time

import pytest

from tests.footage.clips import copy_packets


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without asking")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_stopped_command_leaves_nothing_beside_its_output(numbered_clip, tmp_path, name):
    clip = copy_packets(numbered_clip, tmp_path / "long.mp4", repeats=100)
    number, folder = getattr(signal, name), tmp_path / "out"
    folder.mkdir()
    command = [sys.executable, "-m", "crowdview", "render", clip, "-o", folder / "clip.mp4"]
    # A test run under nohup would pass on its deafness to SIGHUP.
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as program:
        while not any(folder.glob(".crowdview-*/*")):
            assert program.poll() is None
            time.sleep(0.02)
        for _ in range(2):
            program.send_signal(number)
            time.sleep(0.005)
        assert program.wait(60) in (128 + number, -number)  # The second may come after tidying.
    assert not list(folder.iterdir())
