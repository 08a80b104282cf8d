"""Open a model of any kind, and save one in crowdview's own format."""

import json
import zipfile
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import bundled
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.matlab import read_matlab_model
from crowdview.detectors.dpm.model import CHANNELS, Component, DpmModel
from crowdview.detectors.layout import Layout, RootBlock

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 50_000_000
_MAX_WINDOW_CELLS = 64
_ARRAYS = {
    "root": np.float32,
    "parts": np.float32,
    "anchors": np.int64,
    "deformation": np.float32,
    "offsets": np.float32,
}


def load_model(path: Path | None = None) -> DpmModel:
    """crowdview's own file or a published `.mat`, by content. None gives the bundled model."""
    path = path or bundled("models", "person.npz")
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise ValueError("too large")
        model = _read_own(path) if zipfile.is_zipfile(path) else _with_estimates(path)
        _check(model)
    except CrowdviewError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise CrowdviewError(f"Cannot open the model {path}: {error.strerror}.") from error
    except Exception as error:  # scipy and numpy raise all sorts on a damaged file.
        raise CrowdviewError(
            f"{path} is damaged or is not a model. Give a file made by 'crowdview train', or a "
            "person model of voc-release 4 or 5 (.mat)."
        ) from error
    return model


def save_model(model: DpmModel, path: Path) -> None:
    arrays: dict[str, Any] = {
        f"{name}_{index}": getattr(component, name).astype(kind)
        for index, component in enumerate(model.components)
        for name, kind in _ARRAYS.items()
    }
    header = {
        "version": FORMAT_VERSION,
        "cell": model.cell,
        "components": [_describe(component) for component in model.components],
    }
    with path.open("wb") as file:
        np.savez_compressed(file, header=json.dumps(header), **arrays)


def _describe(component: Component) -> dict[str, Any]:
    layout, split = component.layout, component.bias_split
    return {
        "bias": component.bias,
        "bias_split": None if split is None else split.tolist(),
        "person": component.person,
        "root_blocks": [astuple(block) for block in layout.root_blocks],
        "part_roles": layout.part_roles,
        "detectors": {part_type.key: names for part_type, names in layout.part_types.items()},
    }


def _read_own(path: Path) -> DpmModel:
    with np.load(path, allow_pickle=False) as stored:
        if sum(entry.file_size for entry in stored.zip.infolist()) > MAX_MODEL_BYTES:
            raise ValueError("too large")
        header = json.loads(str(stored["header"]))
        if header["version"] > FORMAT_VERSION:
            raise CrowdviewError(f"The model {path} is from a newer crowdview. Upgrade to use it.")
        components = []
        for index, entry in enumerate(header["components"]):
            layout = Layout(
                tuple(RootBlock(*block) for block in entry["root_blocks"]),
                tuple(entry["part_roles"]),
                {PartType.from_key(key): tuple(names) for key, names in entry["detectors"].items()},
            )
            split = entry["bias_split"]
            component = Component(
                **{name: stored[f"{name}_{index}"].astype(kind) for name, kind in _ARRAYS.items()},
                bias=float(entry["bias"]),
                layout=layout,
                bias_split=None if split is None else np.array(split, np.float64),
                person=tuple(entry["person"]),
            )
            components.append(component)
    return DpmModel(int(header["cell"]), tuple(components))


def _with_estimates(path: Path) -> DpmModel:
    """Published files lack the bias split and person boxes, so crowdview ships its estimates."""
    model = read_matlab_model(path)
    known = json.loads(bundled("models", "published.json").read_text(encoding="utf-8"))
    if model.weights_hash not in known:
        return model
    components = []
    for component, found in zip(
        model.components, known[model.weights_hash]["components"], strict=True
    ):
        if "bias_split" in found:
            split = [found["bias_split"][name] for name in component.layout.block_names]
            component = replace(component, bias_split=np.array(split))
        components.append(replace(component, person=tuple(found.get("person", component.person))))
    return replace(model, components=tuple(components))


def _check(model: DpmModel) -> None:
    """The kernels do not check their bounds, so a model that does not fit must never reach them."""
    sound = model.cell in range(2, 34, 2) and bool(model.part_types)
    for c in model.components:
        rows, columns, channels = c.root.shape
        parts, part_rows, part_columns, part_channels = c.parts.shape
        room = np.array([2 * columns - part_columns, 2 * rows - part_rows])
        _, _, person_width, person_height = c.person
        sound = sound and all(
            [
                channels == part_channels == CHANNELS,
                max(rows, columns) <= _MAX_WINDOW_CELLS and c.parts.size > 0,
                c.anchors.shape == (parts, 2) and c.deformation.shape == (parts, 4),
                c.offsets.shape == (parts,),
                c.bias_split is None or np.isfinite(c.bias_split).all(),
                np.all((c.anchors >= 0) & (c.anchors <= room)),
                len(c.layout.part_roles) == parts,
                c.block_bias.shape == model.layout.sides.shape,
                sorted(c.layout.part_sides[1]) == list(range(parts)),
                all(0 <= b.x < b.x + b.width <= columns for b in c.layout.root_blocks),
                all(0 <= b.y < b.y + b.height <= rows for b in c.layout.root_blocks),
                0.1 < person_width < 10 and 0.1 < person_height < 10,
                all(
                    np.isfinite(v).all()
                    for v in (c.root, c.parts, c.deformation, c.offsets, c.bias, c.person)
                ),
            ]
        )
    if not sound:
        raise ValueError("the model's arrays do not fit together")
