"""Revise a stretch of frames together: tracks, smooth boxes, filled gaps and final scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.detections import Detections
from crowdview.core.scores import to_margin, to_probability
from crowdview.core.table import NO_TRACK
from crowdview.methods.constants import Constants, TrackLimits
from crowdview.tracking.association import Sightings, to_positions
from crowdview.tracking.joining import link_in_stages, rows_by_track
from crowdview.tracking.observation import Observation, Shift
from crowdview.tracking.smoothing import smooth_track

_LOOSE_COST, _FAINT_COST = 0.5, 0.2
"""Taken from the gain of a detection that no track wants, and of a faint track."""
_FEWEST_STEADY, _STEADY_GAIN, _STEADY_ALLOWANCE, _IN_THE_OPEN = 10, -0.17, 0.4, 0.3
"""For a faint track to count: its detections, their median gain, how far that may be under the gain
that starts a track, and the most that surer people may cover."""
_DOUBLE_IOU, _LEAST_INSIDE = 0.8, 0.5
_STAYING_REACH, _FASTEST_WALK = 0.3, 1.2
"""In heights of the person, and in heights a second."""
_LEAST_STAYING, _FEWEST_TO_TELL = 0.5, 8


class LinkCost(NamedTuple):
    """A link that was weighed, from an earlier detection to one on the frame in question.

    Costs are minus log-likelihoods. That of appearance is below 0 for a good match.
    """

    track: int
    """That of the earlier detection."""
    box: Boxes
    """Of the later one."""
    motion: float
    size: float
    appearance: float
    taken: bool
    """Whether the two ended in one track."""


class _Shot(NamedTuple):
    """The scanned frames between two cuts."""

    scans: range
    time_scale: float
    paths: list[Ints]
    """The rows of each track, faint ones included."""


class Tracking:
    """Links, smooths and rescores the detections of consecutive frames.

    `shifts` holds the camera's shift between each two scanned observations. Tracks are numbered
    from 0.
    """

    def __init__(
        self, observations: Sequence[Observation], shifts: Sequence[Shift], limits: Constants
    ) -> None:
        assert isinstance(limits, TrackLimits)
        self._observations, self._limits = observations, limits
        self._scanned = np.flatnonzero([observation.is_scanned for observation in observations])
        scans = [observations[index] for index in self._scanned.tolist()]
        self.found = Detections.concatenate([scan.detections for scan in scans])
        """Every scanned frame's own detections."""
        counts = [len(scan.detections) for scan in scans]
        self._starts, self._scan = np.cumsum([0, *counts]), np.repeat(np.arange(len(scans)), counts)
        self.frame_index: Ints = self._scanned[self._scan]
        """For each of `found`: the index of its observation."""
        self.tracks: Ints = np.full(len(self.found), NO_TRACK)
        """For each of `found`."""

        every = np.arange(len(observations))
        self._nearest = np.searchsorted((self._scanned[1:] + self._scanned[:-1]) / 2, every)
        """For each observation: the nearest scan."""
        self._times = np.array([observation.time for observation in observations])
        # People are followed in the coordinates of the first frame, whatever the camera does.
        camera = np.cumsum([(0.0, 0.0), *(shift or (0, 0) for shift in shifts)], axis=0)
        self._camera = np.column_stack([np.interp(every, self._scanned, axis) for axis in camera.T])
        width, height = np.maximum(self.found.box[:, 2:], 1e-3).T
        self._shapes = np.column_stack([to_positions(self.found.box), np.log(width / height)])
        self._shapes[:, :2] -= camera[self._scan]
        self._gains = to_margin(self.found.score) + limits.one_frame_doubt

        self._weighed = [np.empty((0, 5))]
        apart = (np.diff(self._times[self._scanned]) > limits.longest_gap) | self._are_stills()
        cuts = [i + 1 for i, shift in enumerate(shifts) if shift is None or apart[i]]
        self._shots = [self._link(range(*s), scans) for s in pairwise([0, *cuts, len(scans)])]

    def detections(self, indices: range) -> list[Detections]:
        """The final detections of these observations: their own, revised, then those filled in.

        A frame that was not scanned has boxes from the tracks, and the nearest scan's loose ones.
        """
        pieces = [piece for shot in self._shots for piece in self._revised(shot, indices)]
        sources, frames, shapes, gains = (np.concatenate(c) for c in zip(*pieces, strict=True))
        filled = self._scan[sources] != self._nearest[frames]
        order = np.lexsort((sources, filled, frames))
        sources, frames, shapes, gains, filled = (
            column[order] for column in (sources, frames, shapes, gains, filled)
        )
        size = np.maximum(shapes[:, 2:3], 1) * np.exp(shapes[:, 3:] * [1, 0])
        boxes = np.column_stack([shapes[:, :2] + self._camera[frames] - size / 2, size])
        cover, doubling = _overlaps_with_surer(boxes, gains, frames)
        gains = gains + self._limits.cover_gain * cover * self._is_smoothed[sources]
        picture = np.array([(0, 0, *each.frame_size) for each in self._observations])[frames]
        is_worth_filling = (share_inside(boxes, picture) > _LEAST_INSIDE) & (
            doubling <= _DOUBLE_IOU
        )
        keep = ~filled | is_worth_filling

        sources, frames, boxes, filled = (c[keep] for c in (sources, frames, boxes, filled))
        result, is_new = self.found.take(sources), self.frame_index[sources] != frames
        moved = (boxes - result.box)[is_new, :2]
        if result.has("part_boxes"):
            result.part_boxes[is_new, :, :2] += moved[:, None]
        if result.has("visible_box"):
            result.visible_box[is_new, :2] += moved
        new_frames = frames[is_new]
        next_ids = np.array([observation.next_id for observation in self._observations])
        ranks = np.arange(len(new_frames)) - np.searchsorted(new_frames, new_frames)
        result.id[is_new] = next_ids[new_frames] + ranks
        scores, tracks = to_probability(gains[keep]), self.tracks[sources]
        result = replace(result, box=boxes, score=scores, track=tracks, filled=filled)
        edges = np.searchsorted(frames, [*indices, indices.stop]).tolist()
        return [result.take(slice(*edge)) for edge in pairwise(edges)]

    def is_scanned(self, index: int) -> bool:
        return self._observations[index].is_scanned

    def link_costs(self, index: int) -> list[LinkCost]:
        """The links that competed for the detections of one observation, or of the nearest scan.

        They are those between clear detections, and those that would bridge a gap between two
        tracks. Hopeless ones are left out.
        """
        weighed = np.vstack(self._weighed)
        ending_here = weighed[self._scan[weighed[:, 1].astype(int)] == self._nearest[index]]
        latest = {}
        for first, second, motion, size, unlike in ending_here.tolist():
            track, row = int(self.tracks[int(first)]), int(second)
            taken = bool(track == self.tracks[row])
            latest[track, row] = LinkCost(track, self.found.box[row], motion, size, unlike, taken)
        return [link for link in latest.values() if link.track != NO_TRACK]

    def _are_stills(self) -> bool:
        """Whether most clear people are gone by the next frame, as in snapshots of one place."""
        clear, stay = self._gains >= self._limits.track_gain, []
        likely = self._gains >= self._limits.track_gain - _LOOSE_COST / 2
        for index, seconds in enumerate(np.diff(self._times[self._scanned])):
            start, middle, stop = self._starts[index : index + 3]
            now = self._shapes[start:middle, :3][clear[start:middle], None]
            then = self._shapes[middle:stop, :3][likely[middle:stop]]
            moved = np.linalg.norm(then - now, axis=-1) / now[..., 2]
            stay += (moved < _STAYING_REACH + _FASTEST_WALK * seconds).any(axis=1).tolist()
        return len(stay) >= _FEWEST_TO_TELL and bool(np.mean(stay) < _LEAST_STAYING)

    def _link(self, shot: range, scans: Sequence[Observation]) -> _Shot:
        if len(shot) < 2:
            return _Shot(shot, 1, [])
        starts = self._starts[shot.start : shot.stop + 1]
        rows = np.arange(starts[0], starts[-1])
        seen = Sightings(
            starts - starts[0],
            self._times[self._scanned[shot.start : shot.stop]],
            self._shapes[rows, :3],
            self._gains[rows],
            np.concatenate([scans[scan].embeddings for scan in shot]),
        )
        tracks, faint, weighed, time_scale = link_in_stages(seen, self._limits)
        # Most faint tracks are ghosts on other people. A steady one in the open is someone.
        cover, _ = _overlaps_with_surer(self.found.box[rows], seen.gains, self._scan[rows])
        least = max(_STEADY_GAIN, self._limits.track_gain - _STEADY_ALLOWANCE)
        for own in rows_by_track(faint):
            is_steady = len(own) >= _FEWEST_STEADY and np.median(seen.gains[own]) > least
            if is_steady and np.median(cover[own]) < _IN_THE_OPEN:
                tracks[own], faint[own] = tracks.max() + 1, NO_TRACK
        linked = tracks != NO_TRACK
        self.tracks[rows[linked]] = tracks[linked] + self.tracks.max(initial=NO_TRACK) + 1
        self._weighed.append(weighed + np.array([starts[0], starts[0], 0, 0, 0]))
        paths = [rows[own] for each in (tracks, faint) for own in rows_by_track(each)]
        return _Shot(shot, time_scale, paths)

    @cached_property
    def _is_smoothed(self) -> Flags:
        flags = np.zeros(len(self.found), bool)
        for shot in self._shots:
            for rows in shot.paths:
                flags[rows] = True
        return flags

    def _revised(self, shot: _Shot, indices: range) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
        """Gives, track by track: the detection that each box comes from, its observation, its
        centre, height and log aspect ratio, and its gain."""
        first, stop = np.searchsorted(self._nearest, [shot.scans.start, shot.scans.stop])
        wanted = np.arange(max(first, indices.start), min(stop, indices.stop))
        cost = _LOOSE_COST if len(shot.scans) > 1 else self._limits.one_frame_doubt
        for index in wanted.tolist():
            rows = np.arange(*self._starts[self._nearest[index] :][:2])
            rows = rows[~self._is_smoothed[rows]]
            yield rows, np.full(len(rows), index), self._shapes[rows], self._gains[rows] - cost

        times, start = self._times * shot.time_scale, shot.scans.start
        scan_times = times[self._scanned[start : shot.scans.stop]]
        moments = times[wanted], self._nearest[wanted] - start
        for rows in shot.paths if len(wanted) else ():
            seen = self._scan[rows] - start
            spanned, shapes, gains = smooth_track(
                scan_times, seen, self._shapes[rows], self._gains[rows], *moments
            )
            latest = np.maximum(np.searchsorted(seen, moments[1][spanned], "right") - 1, 0)
            is_faint = self.tracks[rows[0]] == NO_TRACK
            yield rows[latest], wanted[spanned], shapes, gains - _FAINT_COST * is_faint


@njit(nogil=True, cache=True)
def _overlaps_with_surer(boxes: Boxes, gains: Floats, frames: Ints) -> tuple[Floats, Floats]:
    """For each box: the share of it inside surer, likely people on its frame, from 0 to 1, and its
    greatest IoU with a surer box. `frames` are in order."""
    cover, doubling, first = np.zeros(len(boxes)), np.zeros(len(boxes)), 0
    for row in range(len(boxes)):
        first = first if frames[first] == frames[row] else row
        x, y, width, height = boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
        for other in range(first, len(boxes)):
            if frames[other] != frames[row]:
                break
            box = boxes[other]
            across = min(x + width, box[0] + box[2]) - max(x, box[0])
            down = min(y + height, box[1] + box[3]) - max(y, box[1])
            if across > 0 and down > 0 and gains[other] > gains[row]:
                shared, area = across * down, width * height
                doubling[row] = max(doubling[row], shared / (area + box[2] * box[3] - shared))
                cover[row] = min(cover[row] + shared / area * (gains[other] > 0), 1.0)
    return cover, doubling
