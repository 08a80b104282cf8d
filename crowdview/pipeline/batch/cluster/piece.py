"""A piece is some chunks of one recording: what the client asks for, and what a worker does.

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
from crowdview.pipeline.cache.chunks import pack_chunk
from crowdview.pipeline.cache.identity import (
    content_digest,
    footage_identity,
    outward_signs,
    work_key,
)
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.recipe import code_identity
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings

Order = dict[str, Any]
Made = list[list[Any]]
"""The packed chunks, and the notes on the footage."""
Refusal = dict[str, str]
"""Why, by the worker's address."""

_COPIES_READ: dict[bytes, bytes] = {}


def pipeline_order(pipeline: FramePipeline, threads: int) -> Order:
    """A model file goes along. A neural model is too large, so each worker needs its own."""
    model = pipeline.settings.model
    return {
        "code": code_identity(),
        "recipe": work_key(pipeline),
        "settings": pipeline.settings.to_json(),
        "model": model.read_bytes() if isinstance(model, Path) and model.is_file() else None,
        "threads": threads,
    }


def footage_order(footage: Footage, frames: range) -> Order:
    return {
        # Links are not followed, as one may lead each machine to its own mount.
        "path": str(footage.path.absolute()),
        "signs": outward_signs(footage),
        "footage": footage_identity(footage),
        "frames": frames,
    }


def portable_task() -> Callable[[Order, range], Made | Refusal]:
    """Dask sends an inner function whole, so it runs even where crowdview is not installed."""

    def detect(order: "Order", numbers: range) -> "Made | Refusal":
        from distributed import get_worker

        try:
            from crowdview.core.errors import CrowdviewError
            from crowdview.pipeline.batch.cluster.piece import make
        except ImportError as error:
            return {get_worker().address: f"This crowdview is not installed there ({error})."}
        try:
            return make(order, numbers)
        except CrowdviewError as error:
            return {get_worker().address: str(error)}

    return detect


def make(order: Order, numbers: range) -> Made:
    if order["code"] != code_identity():
        raise CrowdviewError(
            f"It has {code_identity()}, not {order['code']}. Install the same on both."
        )
    with open_footage(order["path"]) as footage:
        if not _is_as_ordered(footage, order):
            raise CrowdviewError(f"Its {footage.path} differs from the one here.")
        # Workers often share one home folder over a network, where SQLite is not safe.
        with DetectionRunner(footage, _pipeline(order), order["threads"], reuse=False) as detection:
            chunks = detection.tracked(detection.job(order["frames"]), numbers)
            return [[pack_chunk(chunk) for chunk in chunks], list(footage.notes)]


def _is_as_ordered(footage: Footage, order: Order) -> bool:
    """Only a copy need be read whole, and only once. On a shared disk it is the client's file."""
    signs = outward_signs(footage)
    if signs == order["signs"]:
        return True
    if signs not in _COPIES_READ:
        _COPIES_READ[signs] = content_digest(footage)
    return bool(_COPIES_READ[signs] == order["footage"])


def _pipeline(order: Order) -> FramePipeline:
    settings = Settings.from_json(order["settings"])
    with tempfile.TemporaryDirectory(prefix="crowdview-") as folder:
        if order["model"]:
            model = Path(folder, "model").with_suffix(Path(settings.source).suffix)
            model.write_bytes(order["model"])
            settings = replace(settings, model=model)
        try:
            pipeline = FramePipeline(settings)
        except NotDownloaded as error:
            raise CrowdviewError(
                f"It lacks the model {error.name}. Run 'hf download {error.name}' there."
            ) from error
        if work_key(pipeline) != order["recipe"]:
            raise CrowdviewError("Its copy of the model differs from the one here.")
    return pipeline
