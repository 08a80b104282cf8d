"""The scan's result in compact form: the windows where a detector's score peaks."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from crowdview.core.arrays import Floats, Ints
from crowdview.core.detections import Detections
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.deformation import unpack_moves
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.scores import LevelScores

Responses = NDArray[np.void]
"""Records of `response_type`."""


@lru_cache(maxsize=8)
def response_type(model: DpmModel) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("component", "u1"),
            ("side", "u1"),
            ("detector", "u1"),
            ("cell", "<f8"),
            ("corner", "<i2", 2),
            ("score", "<f4"),
            ("detector_scores", "<f4", len(PartType)),
            ("block_scores", "<f4", len(model.layout.block_names)),
            ("moves", "u1", len(model.layout.part_roles)),
        ]
    )


def find_responses(
    model: DpmModel, levels: Iterable[LevelScores], floors: Floats | float
) -> Responses:
    """The peaks above each detector's floor.

    A peak is not beaten by its mirror image, nor by the windows just above and below. Those
    overlap it almost wholly, so suppression would drop them anyway. Windows beside it stay: in a
    crowd they may be the next person.
    """
    floors = np.full(len(PartType), floors, np.float64)
    found = [np.empty(0, response_type(model))]
    for maps in levels:
        if len(peaks := _peaks(maps.part_types, floors)):
            found.append(responses_at(model, maps, *peaks.T))
    return joined(found)


def responses_at(
    model: DpmModel, maps: LevelScores, side: Ints, part_type: Ints, row: Ints, column: Ints
) -> Responses:
    """Chosen detectors in chosen windows, whatever they score."""
    found = np.empty(len(side), response_type(model))
    windows = np.array([side, part_type, row, column], np.int64)
    kind = model.components.index(maps.component), maps.cell, *maps.origin
    _fill(found, windows, *kind, maps.part_types, maps.blocks, maps.moves)
    return found


def joined(parts: list[Responses]) -> Responses:
    """As bytes, since NumPy would compare and copy field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def by_score(responses: Responses) -> Responses:
    """Best first. Ties keep their order."""
    return responses.take(np.argsort(-responses["score"], kind="stable"))


def to_hypotheses(model: DpmModel, responses: Responses) -> Detections:
    """Rank responses by score, and work out where they and their parts lie in the frame."""
    ranked = by_score(responses)
    cell, corner = ranked["cell"][:, None], ranked["corner"]
    kind = ranked["component"], ranked["side"]
    moves = unpack_moves(ranked["moves"]) / 2
    box = np.array([component.person_boxes for component in model.components])[kind]
    part_boxes = np.array([component.part_rests for component in model.components])[kind]
    box[:, :2] += corner
    part_boxes[..., :2] += corner[:, None] + moves

    def column(name: str) -> Any:
        return np.ascontiguousarray(ranked[name])

    return Detections.build(
        part_type=column("detector"),
        box=box * cell,
        score=ranked["score"].astype(np.float64),
        mirrored=ranked["side"] == 1,
        type_scores=column("detector_scores"),
        block_scores=column("block_scores"),
        part_boxes=(part_boxes * cell[:, None]).astype(np.float32),
        part_moves=(moves * cell[:, None]).astype(np.float32),
    )


@njit(nogil=True, cache=True)
def _fill(
    found: Responses,
    windows: Ints,
    component: int,
    cell: float,
    left: int,
    top: int,
    part_types: Floats,
    blocks: Floats,
    moves: NDArray[np.uint8],
) -> None:
    for index in range(len(found)):
        response, (side, part_type, y, x) = found[index], windows[:, index]
        response["component"], response["cell"] = component, cell
        response["side"], response["detector"] = side, part_type
        response["corner"][0], response["corner"][1] = left + x, top + y
        response["score"] = part_types[side, part_type, y, x]
        for each in range(part_types.shape[1]):
            response["detector_scores"][each] = part_types[side, each, y, x]
        for block in range(blocks.shape[1]):
            response["block_scores"][block] = blocks[side, block, y, x]
        for part in range(moves.shape[1]):
            response["moves"][part] = moves[side, part, y, x]


@njit(nogil=True, cache=True)
def _peaks(scores: Floats, floors: Floats) -> Ints:
    """Shape (n, 4): side, detector, row and column."""
    sides, part_types, rows, columns = scores.shape
    found = [0][:0]
    for side in range(sides):
        for part_type in range(part_types):
            flat, floor = scores[side, part_type].ravel(), floors[part_type]
            for window in range(len(flat)):
                if flat[window] > floor:
                    y, x = divmod(window, columns)
                    beaten = False
                    for near_y in range(max(y - 1, 0), min(y + 2, rows)):
                        for near_side in range(sides):
                            beaten |= scores[near_side, part_type, near_y, x] > flat[window]
                    if not beaten:
                        found.extend((side, part_type, y, x))
    return np.array(found).reshape(-1, 4)
