"""Read the published person models of voc-release 4 and 5."""

from pathlib import Path
from typing import Any

import numpy as np

from crowdview.core.parts import PART_ROLES, PartType
from crowdview.detectors.dpm.model import Component, DpmModel
from crowdview.detectors.layout import order_by_role, paper_layout, single_type_layout


def read_matlab_model(path: Path) -> DpmModel:
    """Raises whatever scipy or a missing field raises, if the file holds no such model."""
    from scipy.io import loadmat

    with path.open("rb") as file:
        stored = loadmat(file, squeeze_me=True, struct_as_record=False)["model"]
    # Every second rule is the mirror image of the one before it.
    rules = np.atleast_1d(stored.rules[stored.start - 1])[::2]
    shapes = [rule.detwindow[0] / rule.detwindow[1] for rule in rules]
    tallest_first = np.argsort(shapes)[::-1]
    kinds = [PartType.FULL_BODY, PartType.UPPER_BODY, PartType.HEAD_SHOULDER]
    components = [
        _component(stored, rules[index], kinds[rank] if len(rules) > 1 else None)
        for rank, index in enumerate(tallest_first)
    ]
    return DpmModel(int(stored.sbin), tuple(components))


def _component(stored: Any, rule: Any, mixture_kind: PartType | None) -> Component:
    in_blocks = hasattr(stored, "blocks")  # Release 5; release 4 keeps weights in place.

    def weights(owner: Any) -> Any:
        if not in_blocks:
            return np.asarray(owner.w, np.float64)
        block = stored.blocks[owner.blocklabel - 1]
        return np.reshape(block.w, block.shape.astype(int), order="F").astype(np.float64).squeeze()

    def filter_of(placement: Any) -> Any:
        return weights(stored.filters[stored.symbols[placement.rhs - 1].filter - 1])

    root_placement, *placements = (stored.rules[symbol - 1] for symbol in rule.rhs)
    root = filter_of(root_placement)
    anchors = np.array([anchor[:2] for anchor in rule.anchor[1:]], np.int64)
    # These files measure a move from the part to its rest; crowdview measures it the other way.
    deformation = np.array([weights(getattr(p, "def")) for p in placements]) * [1, -1, 1, -1]
    bias = float(weights(rule.offset)) * (stored.features.bias if in_blocks else 1)

    rows, columns, _ = root.shape
    if mixture_kind is None and len(anchors) == len(PART_ROLES):
        layout, order = paper_layout(rows, columns), order_by_role(anchors)
    else:
        kind = mixture_kind or PartType.FULL_BODY
        layout = single_type_layout(rows, columns, len(anchors), kind)
        order = np.arange(len(anchors))
    parts = np.array([filter_of(placement) for placement in placements])
    offsets = np.zeros(len(parts))  # The published models never learn theirs.
    return Component(root, parts[order], anchors[order], deformation[order], offsets, bias, layout)
