"""A cluster task is some chunks of one recording: how the client asks, and what a worker does.

Only plain values pass between the two, so that a worker with another version can say so.
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from crowdview.core.errors import CrowdviewError
from crowdview.footage import Footage, open_footage
from crowdview.neural.hub import NotDownloaded
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.recipe import code_identity
from crowdview.pipeline.resume import (
    cached_content_digest,
    content_digest,
    pack_chunk,
    status_digest,
    work_key,
)
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings

TaskSpec = dict[str, Any]
TaskResult = list[list[Any]]
"""The packed chunks, and the notes on the footage."""
Refusals = dict[str, str]
"""Why, by the worker's address."""
_COPIES_READ: dict[bytes, bytes] = {}


def pipeline_spec(pipeline: FramePipeline, threads: int) -> TaskSpec:
    """The part of a task's description that names the code, settings and model.

    A model file goes along. A Hugging Face model is too large, so each worker needs its own.
    """
    model = pipeline.settings.model
    return {
        "code": code_identity(),
        "recipe": work_key(pipeline),
        "settings": pipeline.settings.to_json(),
        "model": model.read_bytes() if isinstance(model, Path) and model.is_file() else None,
        "threads": threads,
    }


def footage_spec(footage: Footage, frames: range) -> TaskSpec:
    """The part of a task's description that names the footage and frames."""
    return {
        # Links are not followed, as one may lead each machine to its own mount.
        "path": str(footage.path.absolute()),
        "signs": status_digest(footage),
        "footage": cached_content_digest(footage),
        "frames": frames,
    }


def portable_task() -> Callable[[TaskSpec, range], TaskResult | Refusals]:
    """The function to submit to Dask, which turns a failure into a refusal.

    Dask sends an inner function whole, so it runs even where crowdview is not installed.
    """

    def detect(spec: "TaskSpec", numbers: range) -> "TaskResult | Refusals":
        from distributed import get_worker

        try:
            from crowdview.core.errors import CrowdviewError
            from crowdview.pipeline.cluster_worker import run_task
        except ImportError as error:
            return {get_worker().address: f"This crowdview is not installed there ({error})."}
        try:
            return run_task(spec, numbers)
        except CrowdviewError as error:
            return {get_worker().address: str(error)}

    return detect


def run_task(spec: TaskSpec, numbers: range) -> TaskResult:
    """Make these chunks. Raises if this worker's code, model or footage is not the client's."""
    if spec["code"] != code_identity():
        raise CrowdviewError(
            f"It has {code_identity()}, not {spec['code']}. Install the same on both."
        )
    with open_footage(spec["path"]) as footage:
        if not _matches_spec(footage, spec):
            raise CrowdviewError(f"Its {footage.path} differs from the one here.")
        # Workers often share one home folder over a network, where SQLite is not safe.
        with DetectionRunner(footage, _pipeline(spec), spec["threads"], reuse=False) as detection:
            chunks = detection.tracked(detection.job(spec["frames"]), numbers)
            return [[pack_chunk(chunk) for chunk in chunks], list(footage.notes)]


def _matches_spec(footage: Footage, spec: TaskSpec) -> bool:
    """Only a copy need be read whole, and only once. On a shared disk it is the client's file."""
    signs = status_digest(footage)
    if signs == spec["signs"]:
        return True
    if signs not in _COPIES_READ:
        _COPIES_READ[signs] = content_digest(footage)
    return bool(_COPIES_READ[signs] == spec["footage"])


def _pipeline(spec: TaskSpec) -> FramePipeline:
    settings = Settings.from_json(spec["settings"], trusted=spec["settings"]["method"])
    with tempfile.TemporaryDirectory(prefix="crowdview-") as folder:
        if spec["model"]:
            model = Path(folder, "model").with_suffix(Path(settings.source).suffix)
            model.write_bytes(spec["model"])
            settings = replace(settings, model=model)
        try:
            pipeline = FramePipeline(settings)
        except NotDownloaded as error:
            raise CrowdviewError(
                f"It lacks the model {error.name}. Run 'hf download {error.name}' there."
            ) from error
        if work_key(pipeline) != spec["recipe"]:
            raise CrowdviewError(
                "Its copy of the model differs from the one here, or its method or candidates do."
            )
    return pipeline
