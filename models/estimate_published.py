"""Estimate what the published models lack, and print it as `published.json`.

    python models/estimate_published.py INRIA_TRAIN_FOLDER MODEL.mat... > published.json

The folder holds `pos` (96x160 crops) and `neg`.
"""

import json
import sys
from pathlib import Path

import numpy as np

from crowdview.detectors.dpm.matlab import read_matlab_model
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.responses import to_hypotheses
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.heights import Heights
from crowdview.footage import open_footage
from crowdview.train.dpm.data import TrainingData
from crowdview.train.dpm.recipe import Recipe
from crowdview.train.dpm.trainer import DpmTrainer


def bias_split(model, data):
    (component,) = DpmTrainer(data, Recipe(), lambda *_: None).with_bias_split(model).components
    shares = component.bias_split.round(6).tolist()
    return {"bias_split": dict(zip(component.layout.block_names, shares, strict=True))}


def whole_person(model, data):
    """How far down a component's best window at a person's head must reach to hold the feet."""
    scanner, factors = Scanner(model), []
    for patch in data.patches[::3]:
        x, y, width, height = patch.people[0]
        responses = scanner.scan(patch.image, Heights(0.3 * height, 1.2 * height), -1.0)
        box = to_hypotheses(model, responses).box
        centred = abs(box[:, 0] + box[:, 2] / 2 - x - width / 2) < 0.1 * height
        at_head = box[centred & (abs(box[:, 1] - y) < 0.1 * height)]
        factors += [(y + height - best[1]) / best[3] for best in at_head[:1]]
    return {"person": [0, 0, 1, round(float(np.median(factors)), 3)]}


def main(folder, *paths):
    data = TrainingData()
    data.add_crops(open_footage(folder / "pos"), 0.6)
    data.add_empty(open_footage(folder / "neg"))
    estimates = {}
    for path in paths:
        model = read_matlab_model(path)
        if len(model.components) == 1:
            components = [bias_split(model, data)]
        else:
            partial = [whole_person(DpmModel(model.cell, (c,)), data) for c in model.components[1:]]
            components = [{}, *partial]
        estimates[model.weights_hash] = {
            "name": "/".join(path.parts[-3:]),
            "components": components,
        }
    print(json.dumps(estimates, indent=2))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
