"""Which outputs crowdview finished, and from what, so that a second run can pass over them."""

from contextlib import closing
from pathlib import Path

from crowdview.core.files import file_digest
from crowdview.footage import Footage
from crowdview.pipeline.cache.identity import digest_of, footage_identity, work_key
from crowdview.pipeline.cache.store import Store
from crowdview.pipeline.frame import FramePipeline

_MAX_BYTES = 200_000_000


class Receipt:
    """Goes by content alone, so footage and outputs may be moved, but not edited."""

    def __init__(
        self, footage: Footage, pipeline: FramePipeline, frames: range, cutoff: float | None
    ) -> None:
        self._footage, self._footage_identity = footage, footage_identity(footage)
        self._key = digest_of(work_key(pipeline, self._footage_identity), frames, cutoff)

    def is_for(self, output: Path) -> bool:
        """Whether this file is what the work would write."""
        with _store() as store:
            written = store.get(self._key)
        try:
            return written is not None and written == file_digest(output)
        except OSError:
            return False

    def sign(self, output: Path) -> None:
        if footage_identity(self._footage) == self._footage_identity:
            with _store() as store:
                store.put(self._key, file_digest(output))


def _store() -> closing[Store]:
    return closing(Store("receipts", _MAX_BYTES))
