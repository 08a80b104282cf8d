"""The search's additions and exchanges, and the steps that tell them.

The search notes only who came and went. The figures are worked out when a step is asked for.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.boxes import intersection, iou
from crowdview.core.detections import Detections
from crowdview.methods.crowd.search import ADDED_WEAK, REMOVED, REPLACES, Problem, search
from crowdview.methods.trace import Curve, Influence, Step, Trace, spell_terms

_RIVAL_IOU = 0.3
_LEAST_TOLD = 0.005


@dataclass(frozen=True, eq=False)
class Moves:
    """People are rows of `candidates`. A move is one addition, or one exchange."""

    candidates: Detections
    terms: Mapping[str, Floats]
    """What each candidate is worth with nobody in front of it."""
    problem: Problem
    made: Ints
    """As `search` gives them."""
    forced: Flags
    person_cost: float
    first_step: int

    @cached_property
    def _bounds(self) -> list[int]:
        """Where each move starts in `made`, and where the last one ends."""
        kinds = self.made[self.made[:, 1] != ADDED_WEAK, 1]
        return [*np.flatnonzero(kinds != REPLACES).tolist(), len(kinds)]

    @property
    def count(self) -> int:
        return len(self._bounds) - 1

    @cached_property
    def worth(self) -> Floats:
        """Of the set after each move, net of the cost of its people."""
        changes = [
            sum(map(self._change, range(start, stop))) for start, stop in pairwise(self._bounds)
        ]
        return np.cumsum(changes)

    def describe(self, trace: Trace, number: int) -> Step:
        start, stop = self._bounds[number : number + 2]
        ids, boxes, moved = self.candidates.id, self.candidates.box, self.made[start:stop, 0]
        starts_exchange = self.made[self._bounds[:-1], 1] == REMOVED
        is_exchange = bool(starts_exchange[number])
        removed, added = moved[: int(is_exchange)], moved[int(is_exchange) :]
        others = np.setdiff1d(self._members(start), removed)
        near = iou(boxes[moved, None], boxes).max(axis=0) > _RIVAL_IOU
        rivals = np.setdiff1d(np.flatnonzero(near), others)
        gains, centre = self._gains(rivals, others), added[0] if len(added) else removed[0]
        if is_exchange:
            kind, sentence = "exchange", self._exchange(start, stop)
        else:
            kind, sentence = "addition", self._addition(centre, gains[centre])
        place = np.count_nonzero(starts_exchange[: number + 1] == is_exchange)
        return Step(
            kind,
            f"{kind.capitalize()} {place}",
            f"{sentence} The set of {len(others) + len(added)} is worth {self.worth[number]:.2f}.",
            groups={
                "in the set": ids[others],
                "group": ids[rivals],
                "removed": ids[removed],
                "added": ids[added],
            },
            candidates=ids[rivals],
            columns=self.columns(rivals, gains),
            remarks=dict.fromkeys(ids[removed].tolist(), "removed")
            | dict.fromkeys(ids[added].tolist(), "added"),
            moved=int(ids[centre]),
            influences=tuple(each for row in moved for each in self.occlusions(row, others)),
            curve=Curve(
                "Worth of the set", self.worth, self.first_step, np.flatnonzero(starts_exchange)
            ),
        )

    def columns(self, rows: Ints, gains: Floats) -> dict[str, Floats]:
        """The table of these candidates. `gains` has an entry for every candidate."""
        terms = {name: term[rows] for name, term in self.terms.items()}
        allowed = np.where(gains[rows] > -np.inf, gains[rows], np.nan)
        return {**terms, "alone": self.problem.base[rows], "gain": allowed}

    def terms_of(self, row: int, gain: float) -> dict[str, float]:
        terms = {name: float(term[row]) for name, term in self.terms.items()}
        return {**terms, "occlusion": float(gain) - sum(terms.values())}

    def company_of(self, member: int) -> Ints:
        """The others that a final member's gain is reckoned with. Weak ones came one by one."""
        joined = int(np.flatnonzero(self.made[:, 0] == member)[-1])
        return np.setdiff1d(self._members(max(joined, self._bounds[-1])), member)

    def occlusions(self, row: int, others: Ints) -> tuple[Influence, ...]:
        """For each neighbour: how much more the candidate would gain without that one."""
        ids, boxes, gain = self.candidates.id, self.candidates.box, self._gain(row, others)
        if gain == -np.inf:
            return ()  # It was forced in on top of another.
        costs = {
            other: self._gain(row, others[others != other]) - gain
            for other in others[iou(boxes[row], boxes[others]) > 0]
        }
        return tuple(
            Influence("occlusion", int(ids[row]), int(ids[other]), cost)
            for other, cost in costs.items()
            if abs(cost) >= _LEAST_TOLD
        )

    def _addition(self, row: int, gain: float) -> str:
        name = f"#{self.candidates.id[row]}"
        if self.forced[row]:
            return f"{name} is forced in."
        return f"{name} has the best gain, {gain:.2f}: {spell_terms(self.terms_of(row, gain))}."

    def _exchange(self, start: int, stop: int) -> str:
        leaving, *coming = (f"#{id}" for id in self.candidates.id[self.made[start:stop, 0]])
        lost, *won = map(self._change, range(start, stop))
        if not coming:
            return f"{leaving} is removed: with those added since, it takes {lost:.2f} away."
        return (
            f"{leaving}, which adds {-lost:z.2f}, makes way for {' and '.join(coming)}, which "
            f"{'adds' if len(coming) == 1 else 'add'} {sum(won):.2f}."
        )

    def _members(self, entries: int) -> Ints:
        """The set after so many rows of `made`."""
        return np.flatnonzero(np.bincount(self.made[:entries, 0], minlength=1) % 2)

    def _change(self, entry: int) -> float:
        """What one row of `made` does to the set's worth."""
        row, kind = self.made[entry]
        others = np.setdiff1d(self._members(entry), row)
        gain = self._gain(row, others, self.forced[row]) - self.person_cost
        return -gain if kind == REMOVED else gain

    def _gain(self, row: int, members: Ints, may_overlap: bool = False) -> float:
        return float(self._gains(np.array([row]), members, may_overlap)[row])

    def _gains(self, rows: Ints, members: Ints, may_overlap: bool = False) -> Floats:
        """For every candidate, but valid only in `rows`: the gain of joining these members."""
        boxes, base, stake, outside, most_overlap = self.problem
        some = rows
        for _ in range(2):  # Only neighbours count, and whoever hides those.
            touching = intersection(boxes[some, None], boxes[members]).any(axis=0)
            some = np.union1d(some, members[touching])
        # A search in which the members are forced and nobody else is good enough.
        limit = 2.0 if may_overlap else most_overlap
        problem = Problem(boxes[some], base[some], stake[some], outside[some], limit)
        gains = np.full(len(boxes), np.nan)
        gains[some] = search(problem, np.isin(some, members), np.inf, np.inf)[3]
        return gains
