"""The scene as files: a video, and its truth in the MOT17 layout."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import platformdirs

from crowdview.core.files import atomic_output, make_folder
from crowdview.core.labels import Labels
from crowdview.core.progress import Report, unreported
from crowdview.core.table import BoxTable

SCENE_VERSION = 2
"""Raise it with every change to the picture or the truth, so that cached copies are not reused."""

_STAGE = "Rendering the demo scene"


@dataclass(frozen=True)
class DemoFiles:
    video: Path
    truth: Path


def save_demo(folder: Path, *, replace: bool = False, report: Report = unreported) -> DemoFiles:
    """Render `video.mp4` and `gt.txt` into `folder`. Neither appears until both are complete."""
    files = _files_in(folder)
    make_folder(folder)
    with (
        atomic_output(files.video, replace=replace) as video,
        atomic_output(files.truth, replace=replace) as truth,
    ):
        _render(DemoFiles(video, truth), report)
    return files


def cached_demo(report: Report = unreported) -> DemoFiles:
    """The scene in the user's cache, rendered on first use."""
    folder = platformdirs.user_cache_path("crowdview") / f"demo-{SCENE_VERSION}"
    files = _files_in(folder)
    if files.video.is_file() and files.truth.is_file():
        return files
    return save_demo(folder, replace=True, report=report)


def _files_in(folder: Path) -> DemoFiles:
    return DemoFiles(folder / "video.mp4", folder / "gt.txt")


def _render(files: DemoFiles, report: Report) -> None:
    from crowdview.demo.camera import FPS, FRAME_COUNT, HEIGHT, WIDTH

    report(_STAGE, 0, FRAME_COUNT)
    from crowdview.demo.scene import DemoScene
    from crowdview.footage import VideoWriter
    from crowdview.formats import write_labels

    scene, tables = DemoScene(), []
    with VideoWriter(files.video, WIDTH, HEIGHT, FPS) as writer:
        for frame in range(1, FRAME_COUNT + 1):
            image, truth = scene.render(frame)
            writer.write(image)
            tables.append(truth)
            report(_STAGE, frame, FRAME_COUNT)
    boxes = BoxTable.concatenate(tables)
    write_labels(Labels(replace(boxes, id=np.arange(1, len(boxes) + 1))), files.truth, "mot")
