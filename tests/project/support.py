"""Small truths, and comparing labels."""

from dataclasses import fields

import numpy as np

from crowdview.core.detections import Detections
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.project import Project

BOX = (10, 20, 30, 60)


def walk(first, last, track=1, x=0.0, speed=2.0, **columns):
    frames = np.arange(first, last + 1)
    boxes = [(x + speed * frame, 20, 30, 60) for frame in frames]
    return BoxTable.build(frames, boxes, id=track * 10_000 + frames, track=track, **columns)


def labels_of(*tables, **fields):
    return Labels(BoxTable.concatenate(tables).in_frame_order(), **fields)


def project_of(*tables, **fields):
    return Project.new(truth=labels_of(*tables, **fields))


def do(project, command, *arguments, **options):
    return project.apply(command(project.truth, *arguments, **options))


def at(project, frame, track=1):
    return project.truth.track(track, range(frame, frame + 1))


def keys(project, track=1):
    rows = project.truth.track(track)
    return rows.frame[rows.keyframe].tolist()


def reopened(project):
    path = project.path
    project.close()
    return Project.open(path)


def assert_same_rows(ours, theirs):
    for name, column in ours.columns().items():
        np.testing.assert_array_equal(column, theirs.columns()[name], err_msg=name, strict=True)


def assert_same_labels(ours, theirs):
    for field in fields(Labels):
        one, other = getattr(ours, field.name), getattr(theirs, field.name)
        if isinstance(one, BoxTable):
            assert_same_rows(one, other)
        elif isinstance(one, np.ndarray):
            assert one.tolist() == other.tolist()
        else:
            assert one == other, field.name


def assert_same_truth(ours, theirs):
    assert_same_labels(ours.labels(), theirs.labels())
    assert ours.state.to_json() == theirs.state.to_json()


def hypotheses(count, seed=0):
    random = np.random.default_rng(seed)
    return Detections.build(
        id=np.arange(1, count + 1),
        part_type=random.integers(0, 6, count).astype(np.uint8),
        box=random.uniform(1, 99, (count, 4)),
        score=random.random(count).astype(np.float32),
        mirrored=random.random(count) < 0.5,
        type_scores=random.random((count, 6)),
        block_scores=random.random((count, 14)),
        part_boxes=random.random((count, 8, 4)),
        track=np.full(count, -1),
        filled=np.zeros(count, bool),
        part_moves=random.random((count, 8, 2)),
    )
