"""A real scheduler and real workers, each a process, on loopback."""

import json
import os
import subprocess
import sys
import time

from distributed import Client

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class DaskCluster:
    def __init__(self, folder):
        self._folder, self._processes = folder, []
        self._file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", folder, "--port", "0")
        deadline = time.monotonic() + 60
        while not (self._file.exists() and self._file.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        self.address = json.loads(self._file.read_text())["address"]

    def add_worker(self, home, *options):
        """It runs in the folder `home`."""
        home.mkdir(exist_ok=True)
        return self._start("worker", home, "--no-nanny", "--nthreads", "1", *options)

    def wait_for_workers(self, count):
        with Client(self.address) as client:
            client.wait_for_workers(count, timeout=120)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, role, home, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *options]
        with (self._folder / "log").open("a") as log:
            process = subprocess.Popen(
                [*command, "--scheduler-file", self._file],
                cwd=home,
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(home)},
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process
