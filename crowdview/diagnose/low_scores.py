"""The term that put a detection under the cut-off."""

import numpy as np

from crowdview.core.scores import MARGINS, PROBABILITIES, rescaled
from crowdview.methods.trace import APPEARANCE, Trace, spell_terms

TRACKER, RESCORING = "the tracker", "rescoring"
_MOST_NAMED = 5


def lowering_term(trace: Trace, hypothesis: int, cutoff: float) -> tuple[str, str]:
    """Name the term that is most to blame for a low score, with a sentence of figures.

    The tracker is blamed if the frame alone gave enough. Otherwise it is the term that took the
    most away, where appearance counts for as much as it falls short of the cut-off by itself.
    """
    own = _before_tracking(trace, hypothesis)
    if own >= cutoff:
        return TRACKER, f"On this frame alone it scores {own:.2f}. The tracker lowered that."
    step = trace.step(trace.verdict(hypothesis).step)
    if step.subject == hypothesis and step.terms:
        wanted, had = rescaled(np.array([cutoff, own]), PROBABILITIES, MARGINS).tolist()
        needed = sum(step.terms.values()) + wanted - had
        losses = {name: needed * (name == APPEARANCE) - value for name, value in step.terms.items()}
        term = max(losses, key=losses.__getitem__)
        sentence = f"It needs a gain of {needed:z.2f}, and has {spell_terms(step.terms)}."
        if term == "occlusion" and step.influences:
            worst = max(step.influences, key=lambda each: each.amount)
            sentence += f" Without #{worst.by} it would gain {worst.amount:.2f} more."
        return term, sentence
    scanned = trace.inputs.hypotheses
    if (given := float(scanned.score[scanned.rows_of(hypothesis)])) >= cutoff:
        sentence = f"The detector gave it {given:.2f}, and the method made that {own:.2f}."
        return RESCORING, sentence + _weighed_against(trace, hypothesis)
    return APPEARANCE, f"The detector itself gave it only {given:.2f}."


def _weighed_against(trace: Trace, hypothesis: int) -> str:
    earlier = map(trace.step, range(trace.verdict(hypothesis).step))
    rivals = [
        f"#{step.subject}" for step in earlier if step.subject and hypothesis in step.candidates
    ]
    return f" It was weighed against {', '.join(rivals[:_MOST_NAMED])}." if rivals else ""


def _before_tracking(trace: Trace, hypothesis: int) -> float:
    last = trace.step(trace.step_count - 1)
    if last.kind == "tracking":
        return float(last.columns["this frame"][last.candidates == hypothesis][0])
    return float(trace.hypotheses.score[trace.hypotheses.rows_of(hypothesis)])
