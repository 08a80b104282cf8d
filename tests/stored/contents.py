"""Everything that this crowdview reads from a folder of stored files, as flat names and values."""

import json
import shutil
import sys
import tempfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

from crowdview.analytics.places import load_places
from crowdview.detectors.dpm.model_file import load_model
from crowdview.pipeline.settings import load_settings
from crowdview.project import Project

RECORDS = ("place", "rule", "reviewed", "bookmark", "flag", "cover", "start", "dismissal")


def contents(folder):
    """It undoes and redoes the project's edits, so give it a copy."""
    read = {path.stem: load_settings(path).to_json() for path in sorted(folder.glob("settings*"))}
    read["zones"] = dict(enumerate(load_places(folder / "zones.json")))
    model = load_model(folder / "model.npz")
    read["model"] = {"cell": model.cell, **dict(enumerate(model.components))}
    with Project.open(folder / "project.crowdview") as project:
        detected, *later = (run for run in project.runs if not run.is_imported)
        read["runs"] = {run.name: run.labels() for run in project.runs}
        read["later"] = {run.name: described(run) for run in later}
        read["recipe"], read["finished"] = detected.recipe, detected.finished
        read["hypotheses"] = detected.columns(3)
        read["records"] = {kind: project.records(kind).all() for kind in RECORDS}
        read["truth"], read["state"] = project.truth.labels(), project.truth.state
        read["history"] = history = {}
        while project.undo():
            pass
        read["original"] = project.truth.labels()
        while project.redo():
            boxes = project.truth.labels().boxes
            history[project.edit_count] = [project.undo_label, len(boxes), plain(boxes.box)]
    return dict(flattened(read))


def described(run):
    return {"recipe": run.recipe, "finished": run.finished, "hypotheses": run.columns(3)}


RECORDED_NAMES = {"part_types": "detectors"}


def flattened(value, name=""):
    if is_dataclass(value):
        names = [field.name for field in fields(value)]
        value = {RECORDED_NAMES.get(name, name): getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from flattened(part, f"{name}/{key}")
    else:
        yield name, json.loads(json.dumps(value, default=plain))


def plain(value):
    if is_dataclass(value):
        return vars(value)
    if isinstance(value, frozenset):
        return sorted(value)
    if value.dtype == object or value.ndim == 0:
        return value.tolist()
    return f"{value.shape}, CRC {zlib.crc32(repr(value.astype(float).tolist()).encode()):08x}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found = contents(shutil.copytree(sys.argv[1], Path(scratch, "copy")))
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in found.items())
    Path(sys.argv[1], "contents.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
