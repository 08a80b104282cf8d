"""One step as a person looks at it: what is drawn, who is labelled, and what acts on whom."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.core.detections import Detections
from crowdview.methods.trace import NOBODY, Influence, PartCover, Step, Trace

UNDECIDED = "undecided"
_LONGEST_LABEL = 20
_MOST_IN_A_STAGE, _MOST_AROUND_ONE = 150, 12
"""How many of one group are drawn. More would hide the picture."""
_MOST_RIVALS, _MOST_NEIGHBOURS = 3, 5
"""How many are labelled."""
_WORDS = {"attraction": ("Attraction (Eq. 6)", "to"), "exclusion": ("Exclusion (Eq. 7)", "from")}
PARTS = "parts"
"""Like the kinds of influence, it can be among the hidden groups."""


def outcome_at(trace: Trace, hypothesis: int, step: int) -> str:
    """In a word or two, how a hypothesis stands at the end of a step."""
    verdict = trace.verdict(hypothesis)
    if verdict.step > step:
        return UNDECIDED
    label, key = verdict.outcome.label, verdict.outcome.key
    return label.lower() if len(label) <= _LONGEST_LABEL else key.replace("-", " ")


def standing(trace: Trace, hypothesis: int, step: int, remark: str | None) -> str:
    """The part that a hypothesis plays in a step, with its outcome if it has one by then."""
    outcome = outcome_at(trace, hypothesis, step)
    if not remark:
        return outcome
    return remark if outcome == UNDECIDED or outcome in remark else f"{remark}, {outcome}"


@dataclass(frozen=True, eq=False)
class StepView:
    trace: Trace
    index: int
    step: Step
    marked: int = NOBODY
    hidden_types: frozenset[int] = frozenset()
    hidden_groups: frozenset[str] = frozenset()

    @property
    def hypotheses(self) -> Detections:
        return self.trace.hypotheses_at(self.index)

    @property
    def centre(self) -> int:
        """The hypothesis that the step is about, if it is about one."""
        return self.step.subject or self.step.moved

    @property
    def focus(self) -> int:
        """The hypothesis whose reasons are shown."""
        return self.marked if self.marked in self.hypotheses.id else self.centre

    @cached_property
    def groups(self) -> dict[str, Ints]:
        """The step's groups, with each hypothesis in its most prominent one only. Best first."""
        groups, taken = {}, np.zeros(0, np.int64)
        for name, ids in reversed(list(self.step.groups.items())):
            groups[name] = self._ranked(np.setdiff1d(ids, taken))
            taken = np.union1d(taken, ids)
        return dict(reversed(groups.items()))

    @cached_property
    def drawn(self) -> dict[str, Ints]:
        """What the filters leave of each group. A large one is cut short, unless it is people."""
        drawn = {}
        for name, ids in self.groups.items():
            kept = ids[self._type_is_shown(ids) & (name not in self.hidden_groups)]
            if self.centre and name == "group":
                kept = kept[:_MOST_AROUND_ONE]
            elif not self.trace.accepted[self.hypotheses.rows_of(kept)].all():
                kept = kept[:_MOST_IN_A_STAGE]
            drawn[name] = kept
        return drawn

    @cached_property
    def all_drawn(self) -> Ints:
        """From the most prominent down."""
        return np.concatenate([*reversed(self.drawn.values()), np.zeros(0, np.int64)])

    @cached_property
    def influences(self) -> list[Influence]:
        """Those on the hypothesis in focus, from the strongest down."""
        own = (each for each in self.step.influences if each.on == self.focus)
        return sorted(own, key=lambda each: -abs(each.amount))

    @cached_property
    def rivals(self) -> list[int]:
        """Those to label: the focus, and the few that it was weighed against."""
        if not (focus := self.focus):
            return []
        verdict = self.trace.verdict(focus)
        if self.centre:
            others = self.all_drawn[np.isin(self.all_drawn, self.step.candidates)]
            named = [self.centre, *(id for id in others.tolist() if id in self.step.remarks)]
        else:
            others = self.trace.lost_to(focus, self.index)
            others = others[self._type_is_shown(others)]
            named = [verdict.by] if verdict.by and verdict.step == self.index else []
        ids = [id for id in dict.fromkeys([*named, *others.tolist()]) if id != focus]
        shown = [id for id in ids if not self.centre or id in self.all_drawn]
        return [focus, *shown[: max(_MOST_RIVALS, len(named) - 1)]]

    @cached_property
    def parts(self) -> tuple[PartCover, ...]:
        """Those to mark."""
        is_wanted = self.focus == self.step.subject and PARTS not in self.hidden_groups
        return self.step.parts if is_wanted else ()

    @cached_property
    def neighbours(self) -> dict[int, str]:
        """Others to label, with what each does to the focus."""
        acting = {
            each.by: f"{each.kind} {each.amount:z.2f}"
            for each in self.influences
            if each.kind not in self.hidden_groups
        }
        for part in self.parts:
            if part.used and not part.visible:
                acting.setdefault(part.by, f"hides the {part.role}")
        ids = [id for id in acting if id not in self.rivals and id in self.all_drawn]
        return {id: acting[id] for id in ids[:_MOST_NEIGHBOURS]}

    def standing(self, hypothesis: int) -> str:
        return standing(self.trace, hypothesis, self.index, self.step.remarks.get(hypothesis))

    def score(self, hypothesis: int) -> float:
        return float(self.hypotheses.score[self.hypotheses.rows_of(hypothesis)])

    def figure(self, hypothesis: int) -> str:
        """The figure that ranks a hypothesis in this step, with its name."""
        for title, column in list(self.step.columns.items())[-1:]:
            for value in column[self.step.candidates == hypothesis]:
                if not np.isnan(value):
                    return f"{title} {value:z.2f}"
        return f"score {self.score(hypothesis):z.2f}"

    def reasons(self) -> list[str]:
        """What this step says of the hypothesis in focus, beyond its own sentence."""
        if not (focus := self.focus):
            return []
        verdict, lines = self.trace.verdict(focus), []
        if verdict.step > self.index:
            lines.append(f"#{focus} is decided in step {verdict.step + 1}.")
        elif verdict.sentence not in self.step.sentence:
            lines.append(f"#{focus}. {verdict.sentence}")
        if len(beaten := self.trace.lost_to(focus, self.index)):
            listed = ", ".join(f"#{id}" for id in beaten[:_MOST_NEIGHBOURS])
            more = len(beaten) - _MOST_NEIGHBOURS
            lines.append(f"It rules out {listed}{f' and {more:,} more' * (more > 0)}.")
        for kind in sorted({each.kind for each in self.influences}):
            title, word = _WORDS.get(kind, (kind.capitalize(), "from"))
            told = [
                f"{each.amount:z.2f} {word} #{each.by} (score {self.score(each.by):z.2f})"
                for each in self.influences
                if each.kind == kind
            ]
            lines.append(f"{title} of #{focus}: {', '.join(told)}.")
        return lines

    def _type_is_shown(self, ids: Ints) -> Flags:
        types = self.hypotheses.part_type[self.hypotheses.rows_of(ids)]
        return ~np.isin(types, list(self.hidden_types))

    def _ranked(self, ids: Ints) -> Ints:
        """By the step's last column where its centre was picked by that, and else by score."""
        if not (self.centre in self.step.candidates and self.step.columns):
            return ids
        merit = np.full(len(self.hypotheses), np.nan)
        merit[self.hypotheses.rows_of(self.step.candidates)] = list(self.step.columns.values())[-1]
        return ids[np.argsort(-merit[self.hypotheses.rows_of(ids)], kind="stable")]
