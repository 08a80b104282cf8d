"""Revise a stretch of frames together: tracks, smooth boxes, filled gaps and final scores."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import iou, share_inside
from crowdview.core.detections import Detections
from crowdview.core.scores import to_margin, to_probability
from crowdview.core.table import NO_TRACK
from crowdview.methods.constants import Constants, TrackLimits
from crowdview.methods.trace import Outcome, Step, Trace
from crowdview.tracking.association import link, to_positions
from crowdview.tracking.observation import Observation, Shift
from crowdview.tracking.smoothing import smooth_track

_LOOSE_COST = 0.5
"""Taken from the gain of a detection that no track wants."""
_DOUBLE_IOU, _LEAST_INSIDE = 0.8, 0.5
_STAYING_REACH, _FASTEST_WALK = 0.3, 1.2
"""In heights of the person, and in heights a second."""
_LEAST_STAYING, _FEWEST_TO_TELL = 0.5, 8
FILLED = Outcome(
    "filled",
    "Filled in from its track",
    "Filled in: nothing was detected here, but its track is seen in {amount:.0f} nearby frames.",
    accepted=True,
)


class Tracking:
    """Links, smooths and rescores the detections of consecutive frames.

    `shifts` holds the camera's shift between each two observations. Tracks are numbered from 0.
    """

    def __init__(
        self, observations: Sequence[Observation], shifts: Sequence[Shift], limits: Constants
    ) -> None:
        assert isinstance(limits, TrackLimits)
        self._observations, self._cover_gain = observations, limits.cover_gain
        self.found = Detections.concatenate(
            [observation.detections for observation in observations]
        )
        """Every frame's own detections."""
        counts = [len(observation.detections) for observation in observations]
        self.frame_index: Ints = np.repeat(np.arange(len(observations)), counts)
        """For each of `found`: the index of its observation."""
        self.tracks: Ints = np.full(len(self.found), NO_TRACK)
        """For each of `found`."""
        self._starts, self._times = (
            np.cumsum([0, *counts]),
            np.array([s.time for s in observations]),
        )
        # People are followed in the coordinates of the first frame, whatever the camera does.
        self._camera = np.cumsum([(0.0, 0.0), *(shift or (0, 0) for shift in shifts)], axis=0)
        self._positions = to_positions(self.found.box)
        self._positions[:, :2] -= self._camera[self.frame_index]
        self._gains = to_margin(self.found.score) + limits.one_frame_doubt

        apart = (np.diff(self._times) > limits.longest_gap) | self._are_stills(limits)
        cuts = [i + 1 for i, shift in enumerate(shifts) if shift is None or apart[i]]
        pieces = [
            piece
            for shot in pairwise([0, *cuts, len(observations)])
            for piece in self._follow_shot(*shot, limits)
        ]
        sources, frames, centres, gains = (np.concatenate(c) for c in zip(*pieces, strict=True))
        order = np.lexsort((sources, frames != self.frame_index[sources], frames))
        self._sources, self._frames, self._centres, self._final = (
            sources[order],
            frames[order],
            centres[order],
            gains[order],
        )

    def detections(self, index: int) -> Detections:
        """Return one observation's final detections: its own, revised, then those filled in."""
        rows = np.arange(*np.searchsorted(self._frames, [index, index + 1]))
        sources, centres, observation = (
            self._sources[rows],
            self._centres[rows],
            self._observations[index],
        )
        size = np.maximum(centres[:, 2:3], 1) * np.exp(centres[:, 3:] * [1, 0])
        boxes = np.column_stack([centres[:, :2] + self._camera[index] - size / 2, size])
        gains, filled = self._final[rows], self.frame_index[sources] != index
        if self._cover_gain:
            cover = _covered_share(boxes, gains) * (self.tracks[sources] != NO_TRACK)
            gains = gains + self._cover_gain * cover
        scores = to_probability(gains)
        keep = ~filled
        keep[filled] = _worth_filling(
            boxes[filled], scores[filled], boxes, scores, observation.frame_size
        )

        result, boxes, filled = self.found.take(sources[keep]), boxes[keep], filled[keep]
        moved = (boxes - result.box)[filled, :2]
        if result.has("part_boxes"):
            result.part_boxes[filled, :, :2] += moved[:, None]
        if result.has("visible_box"):
            result.visible_box[filled, :2] += moved
        result.id[filled] = observation.next_id + np.arange(np.count_nonzero(filled))
        return replace(
            result, box=boxes, score=scores[keep], track=self.tracks[sources[keep]], filled=filled
        )

    def _are_stills(self, limits: TrackLimits) -> bool:
        """Whether most clear people are gone by the next frame, as in snapshots of one place."""
        clear, stay = self._gains >= limits.track_gain, []
        likely = self._gains >= limits.track_gain - _LOOSE_COST / 2
        for index, seconds in enumerate(np.diff(self._times)):
            start, middle, stop = self._starts[index : index + 3]
            now = self._positions[start:middle][clear[start:middle], None]
            then = self._positions[middle:stop][likely[middle:stop]]
            moved = np.linalg.norm(then - now, axis=-1) / now[..., 2]
            stay += (moved < _STAYING_REACH + _FASTEST_WALK * seconds).any(axis=1).tolist()
        return len(stay) >= _FEWEST_TO_TELL and bool(np.mean(stay) < _LEAST_STAYING)

    def _follow_shot(
        self, start: int, stop: int, limits: TrackLimits
    ) -> list[tuple[Ints, Ints, Floats, Floats]]:
        """Link the frames between two cuts. Gives, track by track: the detection that each box
        comes from, its frame, its centre, height and log aspect ratio, and its gain."""
        rows = np.arange(self._starts[start], self._starts[stop])
        frames, positions, gains, times = (
            self.frame_index[rows],
            self._positions[rows],
            self._gains[rows],
            self._times[start:stop],
        )
        width, height = np.maximum(self.found.box[rows, 2:], 1e-3).T
        shapes = np.column_stack([positions, np.log(width / height)])
        if len(times) < 2:
            return [(rows, frames, shapes, gains - limits.one_frame_doubt)]
        appearance = np.concatenate(
            [observation.appearance for observation in self._observations[start:stop]]
        )
        starts = self._starts[start : stop + 1] - self._starts[start]
        tracks = link(
            starts,
            times,
            positions,
            gains,
            appearance,
            float(limits.track_gain),
            float(limits.longest_gap),
            most_cost=limits.most_link_cost,
        )
        alone = tracks == NO_TRACK
        self.tracks[rows[~alone]] = tracks[~alone] + self.tracks.max(initial=NO_TRACK) + 1

        pieces = [(rows[alone], frames[alone], shapes[alone], gains[alone] - _LOOSE_COST)]
        for track in range(tracks.max(initial=NO_TRACK) + 1):
            own = np.flatnonzero(tracks == track)
            first, smooth, final = smooth_track(times, frames[own] - start, shapes[own], gains[own])
            spanned = start + first + np.arange(len(final))
            latest = np.maximum(np.searchsorted(frames[own], spanned, "right") - 1, 0)
            pieces.append((rows[own[latest]], spanned, smooth, final))
        return pieces


def _covered_share(boxes: Boxes, gains: Floats) -> Floats:
    """How much of each box lies inside those of surer people, from 0 to 1."""
    surer = gains > np.maximum(gains[:, None], 0)
    return np.minimum((share_inside(boxes[:, None], boxes) * surer).sum(axis=1), 1)


def _worth_filling(
    boxes: Boxes, scores: Floats, others: Boxes, other_scores: Floats, frame_size: tuple[int, int]
) -> Flags:
    """Not those that have left the picture, nor those that double a better box."""
    doubled = (iou(boxes[:, None], others) > _DOUBLE_IOU) & (scores[:, None] < other_scores)
    return (share_inside(boxes, np.array([0, 0, *frame_size])) > _LEAST_INSIDE) & ~doubled.any(
        axis=1
    )


def write_tracking(trace: Trace, tracking: Tracking, index: int) -> None:
    """Add the tracking step to the trace of observation `index`, and revise its detections."""
    before, after = trace.detections, tracking.detections(index)
    lengths = np.count_nonzero(after.track[:, None] == tracking.tracks, axis=1)
    linked = after.track != NO_TRACK
    lengths[~linked] = 1
    own_score = np.full(len(after), np.nan)
    own_score[~after.filled] = before.score

    # Tracks get their numbers only in a run from the start.
    trace.revise(replace(after, track=np.full(len(after), NO_TRACK)))
    filled = after.id[after.filled]
    trace.decide(trace.hypotheses.rows_of(filled), FILLED, amount=lengths[after.filled])
    sentence = (
        f"{np.count_nonzero(linked & ~after.filled)} of {len(before)} detections belong to tracks, "
        f"which smooth their boxes and scores. {len(filled)} more are filled in from their tracks."
    )
    step = Step(
        "tracking",
        "Tracking",
        sentence,
        groups={
            "kept": after.id[~linked],
            "accepted": after.id[linked & ~after.filled],
            "group": filled,
        },
        candidates=after.id,
        columns={
            "this frame": own_score,
            "final score": after.score,
            "frames seen": lengths.astype(float),
        },
        remarks=dict.fromkeys(after.id[~linked].tolist(), "no track")
        | dict.fromkeys(filled.tolist(), "filled in"),
    )
    trace.end_step(lambda _: step)
