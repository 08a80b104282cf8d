"""The record of one frame's decisions. Nothing here is particular to one method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.detections import Detections
from crowdview.methods.constants import Constants
from crowdview.methods.inputs import FrameInput
from crowdview.methods.size_prior import SizePrior

NOBODY = 0
"""In place of a hypothesis id. Ids count from 1."""
APPEARANCE = "appearance"
"""The term of a score that comes from the detector."""


@dataclass(frozen=True)
class Outcome:
    """One way in which a hypothesis can end."""

    key: str
    label: str
    sentence: str
    """A template that may use `by`, `amount`, `score` and `constants`."""
    accepted: bool = False


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    sentence: str
    step: int
    """The index of the step that decided it."""
    by: int
    """The id of the hypothesis that caused it, or `NOBODY`."""


@dataclass(frozen=True)
class PartCover:
    role: str
    box: Boxes
    used: bool
    """Whether the hypothesis's detector has this part."""
    cover: float
    visible: bool
    by: int
    """The id of the hypothesis that hides most of it; `NOBODY` for the border or for nothing."""


@dataclass(frozen=True)
class Influence:
    """What one hypothesis does to another in a step, such as attraction or exclusion."""

    kind: str
    on: int
    by: int
    amount: float


@dataclass(frozen=True)
class Curve:
    """A figure that changes from step to step, with one value for each step from `first_step`."""

    title: str
    values: Floats
    first_step: int
    marks: Ints
    """The places in `values` that stand out."""


@dataclass(frozen=True)
class Step:
    """One decision. `kind` and the names in `groups` are open sets."""

    kind: str
    title: str
    sentence: str
    groups: Mapping[str, Ints]
    """Hypothesis ids by the part that they play, from least to most prominent."""
    candidates: Ints
    """The ids that were weighed."""
    columns: Mapping[str, Floats] = field(default_factory=dict)
    """The figures that they were weighed by, one entry per candidate. The last one ranks them."""
    remarks: Mapping[int, str] = field(default_factory=dict)
    subject: int = NOBODY
    """The id of the one hypothesis that this step decides."""
    parts: tuple[PartCover, ...] = ()
    """The subject's parts."""
    hidden_region: Boxes = field(default_factory=lambda: np.empty((0, 4)))
    moved: int = NOBODY
    """The id of the hypothesis that this step is about, where it decides none."""
    influences: tuple[Influence, ...] = ()
    terms: Mapping[str, float] = field(default_factory=dict)
    """The margins that add up to the subject's gain, with `APPEARANCE` among them."""
    curve: Curve | None = None


def spell_terms(terms: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:+z.2f}" for name, value in terms.items())


class Trace:
    """A method writes to this as it goes, and its detections are read from it.

    Writing is cheap: a step is put into words only when somebody asks for it.
    """

    def __init__(self, inputs: FrameInput, constants: Constants) -> None:
        hypotheses = inputs.hypotheses
        self.inputs, self.hypotheses, self.constants = inputs, hypotheses, constants
        """`hypotheses` has any revised boxes and scores. The question keeps the scan's."""
        self.prior: SizePrior | None = None
        """The size prior that was applied, if any."""
        self.outcomes: list[Outcome] = []
        self.outcome_index = np.full(len(hypotheses), -1, np.int8)
        """Into `outcomes`, for each hypothesis; -1 until it is decided."""
        self.step_index = np.zeros(len(hypotheses), np.int32)
        self._by = np.full(len(hypotheses), NOBODY, np.int64)
        self._amount = np.zeros(len(hypotheses))
        self._steps: list[Callable[[Trace], Step]] = []
        self._tables: list[Detections] = []
        self._described: dict[int, Step] = {}

    def decide(
        self,
        rows: Ints | Flags | int,
        outcome: Outcome,
        by: Ints | int = NOBODY,
        amount: Floats | float = 0.0,
        step: Ints | None = None,
    ) -> None:
        """Settle hypotheses, in the step that is now open unless another is named."""
        if outcome not in self.outcomes:
            self.outcomes.append(outcome)
        self.outcome_index[rows] = self.outcomes.index(outcome)
        self.step_index[rows] = len(self._steps) if step is None else step
        self._by[rows], self._amount[rows] = by, amount

    def revise(self, rows: Detections) -> None:
        """Replace the hypotheses with these ids. Those with higher ids than any are added."""
        known = len(self.hypotheses)
        is_new = rows.id > self.hypotheses.id.max(initial=0)
        order = np.arange(known + np.count_nonzero(is_new))
        order[self.hypotheses.rows_of(rows.id[~is_new])] = known + np.flatnonzero(~is_new)
        order[known:] = known + np.flatnonzero(is_new)
        self.hypotheses = Detections.concatenate([self.hypotheses, rows]).take(order)
        more = (0, len(order) - known)
        self.outcome_index = np.pad(self.outcome_index, more, constant_values=-1)
        self.step_index = np.pad(self.step_index, more)
        self._by, self._amount = np.pad(self._by, more), np.pad(self._amount, more)

    def end_step(self, describe: Callable[["Trace"], Step]) -> None:
        """`describe` must not hold the trace: in a cycle, it would keep its pictures in memory."""
        self._steps.append(describe)
        self._tables.append(self.hypotheses)

    def hypotheses_at(self, step: int) -> Detections:
        """The hypotheses as they stood at the end of a step, before any later revision."""
        return self._tables[step]

    def lost_to(self, hypothesis_id: int, step: int) -> Ints:
        """The ids of those whose outcome this hypothesis caused in a step."""
        return self.hypotheses.id[(self._by == hypothesis_id) & (self.step_index == step)]

    def undecided(self) -> Ints:
        return np.flatnonzero(self.outcome_index < 0)

    def rejected(self, rows: Ints) -> Flags:
        return (self.outcome_index[rows] >= 0) & ~self.accepted[rows]

    @property
    def accepted(self) -> Flags:
        # The entry at the end is for -1, the undecided.
        accepts = np.array([*(outcome.accepted for outcome in self.outcomes), False])
        return accepts[self.outcome_index]

    @property
    def detections(self) -> Detections:
        return self.hypotheses.take(self.accepted)

    @property
    def step_count(self) -> int:
        return len(self._steps)

    def step(self, index: int) -> Step:
        if index not in self._described:
            self._described[index] = self._steps[index](self)
        return self._described[index]

    def verdict(self, hypothesis_id: int) -> Verdict:
        row = self.hypotheses.rows_of(hypothesis_id)
        outcome, by = self.outcomes[self.outcome_index[row]], int(self._by[row])
        sentence = outcome.sentence.format(
            by="the border" if by == NOBODY else f"#{by}",
            amount=self._amount[row],
            score=self.hypotheses.score[row],
            constants=self.constants,
        )
        return Verdict(outcome, sentence, int(self.step_index[row]), by)
