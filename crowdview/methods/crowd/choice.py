"""What the search chose, and the steps that tell it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.detections import Detections
from crowdview.core.parts import TYPE_LABELS
from crowdview.detectors.layout import HIDDEN_FROM
from crowdview.methods.crowd.evidence import part_cover
from crowdview.methods.crowd.moves import Moves
from crowdview.methods.inputs import FrameInput
from crowdview.methods.trace import NOBODY, PartCover, Step, Trace, spell_terms


@dataclass(frozen=True, eq=False)
class Choice:
    inputs: FrameInput
    moves: Moves
    gains: Floats
    """What each adds, or would add, to the chosen set. Minus infinity if a member excludes it."""
    members: Ints
    hidden: Ints
    """For each member, a bit mask of its hidden points."""
    nearest: Ints
    """For each candidate, the place in `members` of the one that it overlaps most, or -1."""

    @property
    def candidates(self) -> Detections:
        return self.moves.candidates

    @cached_property
    def order(self) -> Ints:
        """Places in `members`, from the best gain down."""
        return np.argsort(-self.gains[self.members], kind="stable")

    @cached_property
    def part_cover(self) -> Floats:
        """Shape (members, parts): the hidden share of each part."""
        return part_cover(self.candidates.take(self.members), self.hidden, self.inputs.detector)

    @cached_property
    def part_types(self) -> Ints:
        """For each member, the type whose parts are most nearly those that are visible."""
        if (layout := self.inputs.detector.layout) is None:
            return self.candidates.part_type[self.members]
        return layout.best_types(self.part_cover, self.inputs.switched_off)

    def summary(self) -> str:
        best = np.count_nonzero(self.gains[self.members] > self.moves.person_cost)
        return (
            f"Of {len(self.candidates):,} candidates, a set of {best} explains the frame best, and "
            f"{len(self.members) - best} weak ones are added to it. "
            f"{np.count_nonzero(self.nearest < 0):,} touch none of them and are too weak."
        )

    def describe(self, trace: Trace, rank: int) -> Step:
        place, ids = self.order[rank], self.candidates.id
        member, rivals = self.members[place], np.flatnonzero(self.nearest == place)
        earlier, subject = self.members[self.order[:rank]], int(ids[member])
        part_type, terms = self.part_types[place], self.moves.terms_of(member, self.gains[member])
        return Step(
            "person",
            f"Choice {rank + 1}",
            f"#{subject} ({TYPE_LABELS[part_type]}) adds {self.gains[member]:.2f} to the frame: "
            f"{spell_terms(terms)}. It displaces {len(rivals) - 1:,} others.",
            groups={"accepted": ids[earlier], "group": ids[rivals], "choice": ids[[member]]},
            candidates=ids[rivals],
            columns=self.moves.columns(rivals, self.gains),
            remarks={subject: "chosen"},
            subject=subject,
            parts=self._parts(place) if self.inputs.detector.layout else (),
            hidden_region=self.candidates.box[self._in_front(member)],
            influences=self.moves.occlusions(member, self.moves.company_of(member)),
            terms=terms,
        )

    def _in_front(self, member: int) -> Ints:
        boxes = self.candidates.box
        feet = boxes[:, 1] + boxes[:, 3]
        touches = share_inside(boxes[member], boxes[self.members]) > 0
        # As in the search, the better hypothesis is in front where feet are level.
        level = (feet[self.members] == feet[member]) & (self.members < member)
        return self.members[touches & (level | (feet[self.members] > feet[member]))]

    def _parts(self, place: int) -> tuple[PartCover, ...]:
        member, layout, parts = self.members[place], self.inputs.layout, []
        in_front = self._in_front(member)
        for part, cover in enumerate(self.part_cover[place].tolist()):
            box = self.candidates.part_boxes[member, part]
            shares = share_inside(box, self.candidates.box[in_front])
            by = (
                int(self.candidates.id[in_front[shares.argmax()]])
                if cover and shares.any()
                else NOBODY
            )
            used = bool(layout.has_part[self.part_types[place], part])
            parts.append(
                PartCover(layout.part_roles[part], box, used, cover, cover < HIDDEN_FROM, by)
            )
        return tuple(parts)
