"""Labels as entries under a prefix: the imported blocks once, and edited blocks beside them."""

from dataclasses import replace

import numpy as np

from crowdview.core.labels import FrameInfo
from crowdview.project.blocks import BLOCK_FRAMES, Block, Blocks
from crowdview.project.database import Entries
from crowdview.project.edit import Edit, TruthState
from crowdview.project.files import damaged
from crowdview.project.packing import pack_table, to_bytes, unpack_table
from crowdview.project.store import ProjectStore
from crowdview.project.truth import Truth, TruthMetadata

_PARTS = ("boxes", "outside")


def imported_entries(prefix: str, truth: Truth) -> Entries:
    """The entries that store a truth whole."""
    details = truth.details
    described = {
        "state": truth.state.to_json(),
        "frames": [(int(n), i.name, i.size, i.image_id) for n, i in details.frames.items()],
        "class_ids": dict(details.class_ids),
        "size": details.size,
        "source": details.source,
        "rows": [len(getattr(truth, part)) for part in _PARTS],
    }
    entries = {
        (f"{prefix}{part}", key): pack_table(block.rows)
        for part in _PARTS
        for key, block in getattr(truth, part).blocks.items()
    }
    return entries | {(f"{prefix}details", 0): to_bytes(described)}


def edited_entries(prefix: str, truth: Truth, edit: Edit) -> Entries:
    """The entries for the blocks that an edit touched. `truth` is as the edit leaves it."""
    entries = {
        (f"{prefix}edited-{part}", key): pack_table(getattr(truth, part).rows_in(key))
        for part in _PARTS
        for key in np.unique(getattr(edit, part).frames // BLOCK_FRAMES).tolist()
    }
    if edit.states:
        entries[f"{prefix}edited-state", 0] = to_bytes(truth.state.to_json())
    return entries


def load_truth(store: ProjectStore, prefix: str) -> Truth:
    """Read the truth under a prefix, with its edits."""
    with store.decoding():
        described = store.json(f"{prefix}details")
        frames = {n: FrameInfo(name, _pair(s), i) for n, name, s, i in described["frames"]}
        size, state = _pair(described["size"]), TruthState.from_json(described["state"])
        details = TruthMetadata(frames, described["class_ids"], size, described["source"])
        boxes, outside = (Blocks(_blocks(store, f"{prefix}{part}")) for part in _PARTS)
        if [len(boxes), len(outside)] != described["rows"]:
            raise damaged(store.path)
        original = Truth(boxes, outside, state, details)
        if not any(store.keys(f"{prefix}edited-{part}") for part in (*_PARTS, "state")):
            return original
        if store.keys(f"{prefix}edited-state"):
            state = TruthState.from_json(store.json(f"{prefix}edited-state"))
        return replace(
            original,
            boxes=Blocks(boxes.blocks | _blocks(store, f"{prefix}edited-boxes")),
            outside=Blocks(outside.blocks | _blocks(store, f"{prefix}edited-outside")),
            state=state,
            imported=original,
        )


def _blocks(store: ProjectStore, kind: str) -> dict[int, Block]:
    return {key: Block(unpack_table(store.read(kind, [key])[key])) for key in store.keys(kind)}


def _pair(size: list[int] | None) -> tuple[int, int] | None:
    return None if size is None else (size[0], size[1])
