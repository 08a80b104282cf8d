import shutil
import signal
import socket
import sys
from contextlib import closing
from pathlib import Path

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import bundled
from crowdview.footage import open_footage
from crowdview.pipeline import cluster as client
from crowdview.pipeline import cluster_worker
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.settings import Settings
from tests.pipeline.commands import files_in, run_command, run_detect
from tests.pipeline.dask_cluster import DaskCluster
from tests.pipeline.stage import walk

OWN_DISK = Path("/proc/self/cwd")
"""One path that leads each process to its own folder, as on machines with their own disks."""
DIES_PART_WAY = """
import os, signal
from crowdview.pipeline.resume import ChunkCache
ChunkCache.put = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
"""

pytestmark = pytest.mark.skipif(not OWN_DISK.exists(), reason="needs Linux")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "client/archive").mkdir(parents=True)
    walk(folder / "client/archive/long.mp4", 70)
    walk(folder / "client/archive/short.mp4", 3, 30)
    shutil.copytree(folder / "client", folder / "worker")
    return folder


@pytest.fixture(scope="module")
def cluster(site):
    """One worker has the footage, one has not, and one has no crowdview."""
    (site / "bare.py").write_text("import sys; sys.modules['crowdview'] = None")
    with closing(DaskCluster(site)) as cluster:
        cluster.add_worker(site / "worker")
        cluster.add_worker(site / "blind")
        cluster.add_worker(site / "bare", "--preload", site / "bare.py")
        cluster.wait_for_workers(3)
        yield cluster


@pytest.fixture(scope="module")
def expected(site):
    run_detect(site / "client/archive", "-o", site / "expected", "--rescan")
    return files_in(site / "expected")


@pytest.fixture
def remotely(cluster, site, tmp_path, monkeypatch):
    monkeypatch.chdir(site / "client")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(FramePipeline, "scan", None)  # The client detects nothing itself.
    return lambda name, out, *options: run_detect(
        OWN_DISK / name, "-o", tmp_path / out, "--scheduler", cluster.address, *options
    )


def test_results_are_one_machines_though_a_worker_cannot_see_the_footage(
    expected, remotely, tmp_path, caplog, monkeypatch
):
    remotely("archive", "out")
    assert files_in(tmp_path / "out") == expected
    assert "Some workers took no part" in caplog.text

    monkeypatch.setattr(client.Client, "submit", None)
    remotely("archive", "from-stored-chunks")
    assert files_in(tmp_path / "from-stored-chunks") == expected


def test_a_project_holds_what_one_machine_finds(expected, remotely, tmp_path):
    remotely("archive/short.mp4", "short.crowdview")
    run_command("convert", tmp_path / "short.crowdview", tmp_path / "short.txt")
    assert (tmp_path / "short.txt").read_bytes() == expected["short.txt"]


def test_footage_that_no_worker_has_fails_alone(site, expected, remotely, tmp_path):
    for place, start in (("client", 0), ("worker", 1)):
        (site / place / "more").mkdir()
        shutil.copy(site / "client/archive/short.mp4", site / place / "more")
        walk(site / place / "more/differs.mp4", 2, start)
    walk(site / "client/more/absent.mp4", 2, 5)
    with pytest.raises(CrowdviewError, match="2 of 3 inputs failed") as failure:
        remotely("more", "out")
    _, absent, differs = str(failure.value).splitlines()
    assert "No worker can" in absent
    assert "crowdview is not installed there" in absent
    assert "and 1 more: /proc/self/cwd/more/absent.mp4 does not exist" in absent
    assert "differs.mp4 differs from the one here" in differs
    assert files_in(tmp_path / "out") == {"short.txt": expected["short.txt"]}


def test_workers_with_other_code_are_not_used(remotely, monkeypatch):
    monkeypatch.setattr(cluster_worker, "code_identity", lambda: "newer")
    with pytest.raises(CrowdviewError, match=r"newer.*Install the same"):
        remotely("archive/short.mp4", "out.txt")


def test_a_copy_of_the_network_gives_the_bundled_ones_results(expected, remotely, tmp_path):
    copy = shutil.copy(bundled("models", "person.onnx"), tmp_path / "mine.onnx")
    remotely("archive/short.mp4", "short.txt", "--model", copy, "--rescan")
    assert (tmp_path / "short.txt").read_bytes() == expected["short.txt"] != b""


@pytest.mark.parametrize(
    ("method", "name"), [("full-body", "person.npz"), ("crowd", "person.onnx")]
)
def test_a_model_that_only_the_client_has_goes_with_the_order(site, tmp_path, method, name):
    model = Path(shutil.copy(bundled("models", name), tmp_path))
    order = cluster_worker.pipeline_spec(FramePipeline(Settings(method, model)), 1)
    with open_footage(site / "client/archive/short.mp4") as footage:
        order |= cluster_worker.footage_spec(footage, range(1, 2))
    model.unlink()
    assert len(cluster_worker.run_task(order, range(1))[0]) == 1
    # Both formats still load with these bytes after them.
    with pytest.raises(CrowdviewError, match="model differs"):
        cluster_worker.run_task(order | {"model": order["model"] + b"\x32\0"}, range(1))


def test_the_work_of_a_killed_worker_is_done_by_another(
    cluster, site, expected, remotely, tmp_path, monkeypatch
):
    monkeypatch.setattr("crowdview.pipeline.cluster._FEWEST_CHUNKS", 1)  # One for each worker.
    shutil.copytree(site / "client", site / "doomed")
    (site / "dies.py").write_text(DIES_PART_WAY)
    doomed = cluster.add_worker(site / "doomed", "--preload", site / "dies.py")
    cluster.wait_for_workers(4)
    remotely("archive/long.mp4", "long.txt")
    assert doomed.wait(10) == -signal.SIGKILL
    assert (tmp_path / "long.txt").read_bytes() == expected["long.txt"]


def test_a_scheduler_without_workers_or_one_that_dies_ends_the_job(site, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_SECONDS", 2)
    monkeypatch.setattr(client, "PATIENCE_SECONDS", 0.2)
    with closing(DaskCluster(tmp_path)) as empty:
        command = site / "client/archive", "-o", tmp_path / "out", "--scheduler", empty.address
        with pytest.raises(CrowdviewError, match="no workers"):
            run_detect(*command, "--rescan")
        monkeypatch.setattr(
            client.Dispatcher, "_eligible_workers", lambda *_: empty.close() or ["a worker"]
        )
        with pytest.raises(CrowdviewError, match=r"was lost.*same command"):
            run_detect(*command, "--rescan")
    assert not files_in(tmp_path / "out")


def test_an_unreachable_scheduler_or_a_missing_extra_is_explained(site, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        command = site / "client/archive", "-o", tmp_path / "out", "--scheduler", address
        with pytest.raises(CrowdviewError, match=f"Cannot reach a Dask scheduler at {address}"):
            run_detect(*command)
        with pytest.raises(CrowdviewError, match="unknown address scheme"):
            run_detect(*command[:-1], address.replace("tcp", "http"))
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(CrowdviewError, match=r"pip install '.\[cluster\]'"):
            run_detect(*command)
    assert not list(tmp_path.iterdir())
