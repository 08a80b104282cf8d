"""The matching engine, shared by every protocol, the window and the command line."""

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.evaluate.overlaps import attainable, find_overlaps
from crowdview.evaluate.rules import Contest, Outcome, Protocol


class Referee:
    """Works out once who may take whom, and in what order they choose."""

    def __init__(self, contest: Contest, protocol: Protocol) -> None:
        self._contest, self._protocol = contest, protocol
        detections = contest.detections
        rows = np.flatnonzero(contest.entered & ~detections.ignore)
        order = rows[np.lexsort((-detections.score[rows], detections.frame[rows]))]
        frame = detections.frame[order]
        place = np.arange(len(order)) - np.searchsorted(frame, frame)
        within_cap = place < (protocol.cap or len(order))
        self.order: Ints = order[within_cap]
        """The detections that take part, frame by frame and best first. Ties keep their order."""
        self.place: Ints = place[within_cap]
        """Of each of those on its own frame, from 0."""

        least = min(protocol.ious[0], protocol.region_share or 1)
        pairs = find_overlaps(contest.detections, contest.truth, least)
        if contest.absent is not None:
            pairs = pairs.take(~contest.absent[pairs.second])
        region = contest.region[pairs.second]
        overlap = np.where(region, pairs.inside, pairs.iou)
        reach = np.zeros(len(pairs), np.int8)
        exceeds = np.greater if protocol.strict else np.greater_equal
        for iou in protocol.ious:
            needed = attainable(iou)
            share = protocol.region_share
            reach += exceeds(overlap, needed if share is None else np.where(region, share, needed))
        starts = np.append(0, np.bincount(pairs.first, minlength=len(detections)).cumsum())
        self._candidates = starts, pairs.second, overlap, reach

    def judge(self, counted: Flags, excused: Flags | None = None) -> tuple[Ints, Ints]:
        """Outcomes in shape (IoUs, detections), and the truth row taken at the first IoU, or -1.

        A detection that is `excused` is ignored, rather than a false alarm, if it takes nothing.
        """
        from crowdview.evaluate.kernels import take_greedily

        contest, protocol = self._contest, self._protocol
        if_unmatched = np.full(len(contest.detections), Outcome.IGNORED, np.int8)
        if_unmatched[self.order] = Outcome.FALSE_ALARM
        if excused is not None:
            if_unmatched[excused] = Outcome.IGNORED
        outcomes = np.tile(if_unmatched, (len(protocol.ious), 1))
        # With no second choice the best box decides, even an ignored one.
        preferred = counted if protocol.second_choice else ~contest.region
        choice = take_greedily(
            self.order,
            *self._candidates,
            preferred.copy(),
            contest.shared.copy(),
            np.where(counted, Outcome.HIT, Outcome.IGNORED).astype(np.int8),
            protocol.second_choice,
            not protocol.first_of_equals,
            outcomes,
        )
        return outcomes, choice
