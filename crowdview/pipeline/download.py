"""Download a neural model in a process of its own, so that it can be stopped at any moment."""

import multiprocessing
from collections.abc import Callable

from crowdview.neural import hub
from crowdview.pipeline.workers import serve_parent


def download_model(name: str, check: Callable[[], None]) -> None:
    """`check` is called often, and may end the download by raising."""
    with multiprocessing.get_context("spawn").Pool(1, serve_parent) as pool:
        download = pool.apply_async(hub.download, (name,))
        while not download.ready():
            check()
            download.wait(0.05)
        download.get()
