"""Errors planted in truth, each on a track of its own."""

from dataclasses import dataclass, replace

import numpy as np

from crowdview.core.boxes import iou
from crowdview.core.table import BoxTable

STRETCH, SHIFT = 12, 0.6
KINDS = (
    *("deleted", "late", "early", "gap", "shifted", "drifting"),
    *("resized", "jump", "duplicate", "nobody", "switch"),
)


@dataclass
class Planted:
    kind: str
    places: BoxTable
    """The wrong boxes and the right ones."""

    def is_found_by(self, finding):
        """Only by the typical frame and box, as `crowdview audit` prints them."""
        return bool(np.any(iou(self.places.on_frame(finding.frame).box, finding.box) >= 0.5))


def plant(labels, kinds, size, rng):
    """The labels with these errors, and what was planted. Tracks may run out before the kinds."""
    scored = labels.is_person() & ~labels.boxes.ignore
    people = labels.boxes.take(scored)
    tracks = {track: people.take(people.track == track) for track in np.unique(people.track)}
    unused = [track for track in rng.permutation(list(tracks)) if len(tracks[track]) >= 3 * STRETCH]
    planted, spare = [], int(labels.boxes.track.max())
    for kind in kinds:
        if not unused:
            break
        track, spare = unused.pop(), spare + 1
        own = tracks[track]
        start = int(rng.integers(STRETCH // 2, len(own) - STRETCH * 3 // 2 + 1))
        start = {"late": 0, "early": len(own) - STRETCH, "deleted": 0}.get(kind, start)
        length = {"deleted": len(own), "jump": 1}.get(kind, STRETCH)
        chosen = np.isin(np.arange(len(own)), np.arange(start, start + length))
        right, side = own.take(chosen), rng.choice([-1, 1])
        if kind in ("deleted", "late", "early", "gap"):
            tracks[track], places = own.take(~chosen), [right]
        elif kind in ("duplicate", "nobody"):
            copy = (
                _nudged(right, 0.1 * side)
                if kind == "duplicate"
                else _ghost(own, labels, size, rng)
            )
            tracks[spare] = replace(copy, track=np.full(len(copy), spare))
            places = [copy]
        elif kind == "switch":
            if not (places := _switch(tracks, track, unused)):
                continue
        else:
            wrong = _distorted(kind, right, side)
            tracks[track], places = BoxTable.concatenate([own.take(~chosen), wrong]), [right, wrong]
        planted.append(Planted(kind, BoxTable.concatenate(places).in_frame_order()))
    boxes = BoxTable.concatenate([labels.boxes.take(~scored), *tracks.values()]).in_frame_order()
    return replace(labels, boxes=replace(boxes, id=np.arange(1, len(boxes) + 1))), planted


def _nudged(rows, widths):
    return replace(rows, box=rows.box + np.outer(rows.box[:, 2] * widths, [1, 0, 0, 0]))


def _distorted(kind, rows, side):
    if kind == "resized":
        size = rows.box[:, 2:] * 1.5**side
        return replace(rows, box=np.c_[rows.box[:, :2] + (rows.box[:, 2:] - size) / 2, size])
    # A drift eases in and out, so that the track's motion hardly gives it away.
    eased = np.minimum(np.minimum(np.arange(1, STRETCH + 1), np.arange(STRETCH, 0, -1)) / 4, 1)
    return _nudged(rows, side * {"shifted": SHIFT, "drifting": SHIFT * eased, "jump": 1.0}[kind])


def _ghost(own, labels, size, rng):
    """A real stretch of walking, at a time and a place where nobody is labelled."""
    walk = own.take(slice(len(own) // 3, len(own) // 3 + 2 * STRETCH))
    candidates = []
    for _ in range(30):
        first = rng.integers(1, labels.boxes.frame.max() - len(walk))
        left, right = walk.box[:, 0].min(), (walk.box[:, 0] + walk.box[:, 2]).max()
        shift = rng.uniform(0, max(size[0] - (right - left), 0)) - left
        ghost = replace(
            walk, frame=first + np.arange(len(walk)), box=walk.box + np.array([shift, 0, 0, 0])
        )
        overlaps = [
            iou(labels.boxes.on_frame(frame).box, box).max(initial=0)
            for frame, box in zip(ghost.frame, ghost.box, strict=True)
        ]
        candidates.append((max(np.mean(overlaps), 0.05), ghost))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def _switch(tracks, track, unused):
    """With the track that comes nearest, on the frame where it does."""
    own, meetings = tracks[track], []
    for other in unused:
        shared, a, b = np.intersect1d(own.frame, tracks[other].frame, return_indices=True)
        if len(shared) > STRETCH:
            apart = np.linalg.norm(own.box[a] - tracks[other].box[b], axis=1)[4:-4]
            meetings.append((apart.min(), other, shared[4 + apart.argmin()]))
    if not meetings:
        return []
    _, other, frame = min(meetings)
    unused.remove(other)
    both = BoxTable.concatenate([own, tracks[other]])
    both = replace(
        both, track=np.where(both.frame >= frame, track + other - both.track, both.track)
    )
    tracks[track], tracks[other] = both.take(both.track == track), both.take(both.track == other)
    return [both.take(abs(both.frame - frame) <= STRETCH // 2)]
