"""What stored chunks and a cluster cost, in processor time: python -m tests.benchmarks.archives"""

import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from crowdview.cli.app import app
from crowdview.footage import open_footage
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.resume import chunk_store, pack_chunk
from crowdview.pipeline.runner import DetectionJob
from crowdview.pipeline.settings import Settings
from tests.benchmarks.detection import line
from tests.benchmarks.peer import footage_path
from tests.pipeline.dask_cluster import DaskCluster

WORKERS = 2


def seconds_of(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def detect(footage, output, cache, *options):
    os.environ["XDG_CACHE_HOME"] = str(cache)
    arguments = ["detect", str(footage), "-o", str(output), "--force", *options]
    return seconds_of(lambda: app(arguments, standalone_mode=False))


def storing(footage, folder):
    """The seconds and bytes that keeping the chunks of a finished run takes."""
    pipeline, frames = FramePipeline(Settings()), range(1, footage.frame_count + 1)
    with closing(chunk_store()) as store:
        job = DetectionJob(footage, pipeline, frames, store)
        chunks = [job.stored.get(number) for number in job.numbers]
    os.environ["XDG_CACHE_HOME"] = str(folder / "empty")

    def keep():
        with closing(chunk_store()) as store:
            stored = DetectionJob(footage, pipeline, frames, store).stored
            for chunk in chunks:
                stored.put(chunk)

    return seconds_of(keep), sum(len(pack_chunk(chunk)) for chunk in chunks)


def on_a_cluster(path, folder):
    """The seconds of the workers, the scheduler and the client, and a worker's megabytes."""
    with closing(DaskCluster(folder)) as cluster:
        workers = [cluster.add_worker(folder / f"worker{n}") for n in range(WORKERS)]
        cluster.wait_for_workers(WORKERS)
        remote = "--scheduler", cluster.address
        processes = [psutil.Process(each.pid) for each in (*workers, cluster.scheduler)]
        rehearsal = footage_path("caviar-corridor")
        detect(rehearsal, folder / "x.txt", folder / "client", *remote, "--frames", "1:295:9")
        before = [sum(process.cpu_times()[:2]) for process in processes]
        client = detect(path, folder / "cluster.txt", folder / "client", *remote)
        used = [sum(p.cpu_times()[:2]) - b for p, b in zip(processes, before, strict=True)]
        return sum(used[:-1]), used[-1], client, processes[0].memory_info().rss / 1e6


def main(name="mot17-09"):
    path = footage_path(name)
    with tempfile.TemporaryDirectory() as scratch, open_footage(path) as footage:
        folder, frames = Path(scratch), footage.frame_count
        FramePipeline(Settings()).warm_up(lambda: None)
        alone = detect(path, folder / "alone.txt", folder / "alone", "--workers", "1")
        again = detect(path, folder / "again.txt", folder / "alone")
        keeping, size = storing(footage, folder)
        workers, scheduler, client, memory = on_a_cluster(path, folder)
        same = (folder / "cluster.txt").read_bytes() == (folder / "alone.txt").read_bytes()
        extra = (workers / alone - 1) * frames / footage.fps

    line(f"Detecting in {name}, per frame", f"{1000 * alone / frames:.0f} ms", "none")
    line("Storing its chunks", f"{keeping / alone:.2%}, {size / frames / 1e3:.0f} kB a frame", "1%")
    line("Writing it again from stored chunks", f"{again / alone:.2%}", "none")
    line("The cluster's output is the same", str(same), "True")
    line("One more piece, in seconds of footage", f"{extra:.1f}", "none")
    shares = f"{client / alone:.1%}; {scheduler / alone:.1%}"
    line("The client; the scheduler, both with their waiting", shares, "none")
    line("A worker's memory afterwards", f"{memory:.0f} MB", "none")


if __name__ == "__main__":
    main(*sys.argv[1:])
