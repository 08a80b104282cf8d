"""What one iteration of the optimisation saw and chose, and the step that tells it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.detections import Detections
from crowdview.core.parts import PartType
from crowdview.methods.overlap import attraction, exclusion
from crowdview.methods.trace import Influence, PartCover, Step, Trace

_Force = Callable[[Boxes, Floats, int, Ints], Floats]


@dataclass(frozen=True, eq=False)
class Listed:
    """The paper's list of hypotheses, with their part weights."""

    hypotheses: Detections
    weights: Floats
    weak: Flags
    """Under the paper's threshold."""
    group_attraction: float

    @cached_property
    def merit(self) -> Floats:
        """The terms of Eq. 8 that depend on nobody else."""
        return self.hypotheses.score + self.weights.sum(axis=1)

    def region(self, index: int) -> Boxes:
        """What a hypothesis hides: the boxes of the parts that its detector has."""
        return self.hypotheses.part_boxes[index, self.weights[index] > 0]


@dataclass(frozen=True, eq=False)
class Iteration:
    """Hypotheses are indices into the list. `exclusion` follows `group`."""

    number: int
    lowest: list[int]
    group: Ints
    exclusion: Floats
    first: int
    choice: int
    hidden: Floats
    visible: Flags
    hidden_by: Ints
    accepted_before: int

    def describe(self, trace: Trace, listed: Listed, all_accepted: list[int]) -> Step:
        hypotheses, group = listed.hypotheses, self.group
        ids, accepted = hypotheses.id, all_accepted[: self.accepted_before]
        totals = listed.merit[group] - self.exclusion
        subject = int(ids[self.choice])
        remarks = {int(ids[index]): "lowest" for index in self.lowest}
        remarks[int(ids[self.first])] = "best total"
        remarks[subject] = "chosen"
        pull = self._forces(attraction, listed, self.lowest)
        push = self._forces(exclusion, listed, accepted)
        pull[np.equal.outer(self.lowest, group)] = 0
        forms_group = pull * (pull > listed.group_attraction)
        note = " Only weak hypotheses, under the paper's threshold, were left."
        return Step(
            "iteration",
            f"Iteration {self.number}",
            f"{self._how_chosen(hypotheses, totals)} {trace.verdict(subject).sentence}"
            + (note if listed.weak[self.choice] else ""),
            groups={
                "accepted": ids[accepted],
                "group": ids[group],
                "lowest": ids[self.lowest],
                "choice": ids[[self.choice]],
            },
            candidates=ids[group],
            columns={
                "attraction": np.where(forms_group.any(axis=0), pull.max(axis=0), np.nan),
                "score": hypotheses.score[group],
                "part weights": listed.weights[group].sum(axis=1),
                "exclusion": self.exclusion,
                "total": totals,
            },
            remarks=remarks,
            subject=subject,
            parts=self._parts(trace, listed),
            hidden_region=hypotheses.part_boxes[accepted][listed.weights[accepted] > 0],
            influences=(
                *_influences("attraction", forms_group, ids[self.lowest], ids[group]),
                *_influences("exclusion", push, ids[accepted], ids[group]),
            ),
        )

    def _forces(self, force: _Force, listed: Listed, sources: list[int]) -> Floats:
        """Shape (sources, group)."""
        parts, group = listed.hypotheses.part_boxes, self.group
        rows = [force(parts, listed.weights, source, group) for source in sources]
        return np.reshape(rows, (len(sources), len(group)))

    def _how_chosen(self, hypotheses: Detections, totals: Floats) -> str:
        name = (
            f"#{hypotheses.id[self.choice]} ({PartType(hypotheses.part_type[self.choice]).label})"
        )
        if len(totals) == 1:
            return f"{name} is the only candidate."
        runner_up, best = np.sort(totals)[-2:]
        if self.choice == self.first:
            return f"{name} has the best total, by {best - runner_up:.2f}."
        return (
            f"#{hypotheses.id[self.first]} has the best total, by {best - runner_up:.2f}, but "
            f"{name} has a lower top and a higher score, so it is chosen instead."
        )

    def _parts(self, trace: Trace, listed: Listed) -> tuple[PartCover, ...]:
        return tuple(
            PartCover(
                role,
                listed.hypotheses.part_boxes[self.choice, part],
                used=bool(listed.weights[self.choice, part]),
                cover=float(self.hidden[part]),
                visible=bool(self.visible[part]),
                by=int(self.hidden_by[part]),
            )
            for part, role in enumerate(trace.inputs.layout.part_roles)
        )


def _influences(kind: str, amounts: Floats, sources: Ints, targets: Ints) -> list[Influence]:
    return [
        Influence(kind, int(targets[on]), int(sources[by]), float(amounts[by, on]))
        for by, on in np.argwhere(amounts > 0)
    ]
