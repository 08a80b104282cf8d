"""The curves that the session has to show."""

from dataclasses import dataclass

from crowdview.draw.plots import curve_colour
from crowdview.evaluate import Evaluation
from crowdview.gui import theme
from crowdview.gui.session import Session
from crowdview.pipeline.runs import Run


@dataclass(frozen=True)
class NamedCurve:
    name: str
    evaluation: Evaluation
    colour: str
    shown: bool = False
    """That of the run shown, on the truth as it stands."""
    original: bool = False


def session_curves(session: Session) -> list[NamedCurve]:
    """Every run's, and for the run shown also its curve on the truth as it was imported."""
    curves = []
    for index, run in enumerate(session.runs.all):
        colour = curve_colour(index) if index else theme.current().accent
        shown = run is session.runs.shown
        if (evaluation := session.score.evaluation(run)) and len(evaluation.frames):
            curves.append(NamedCurve(run_title(run), evaluation, colour, shown))
        if shown and (before := session.score.evaluation(run, original=True)):
            curves.append(NamedCurve(f"{run.name}, original truth", before, colour, original=True))
    return curves


def run_title(run: Run) -> str:
    """Until a run ends it covers fewer frames, and the tracker has yet to improve its boxes."""
    return run.name if run.finished else f"{run.name} (unfinished)"


def headline(evaluation: Evaluation, miss_rate: bool) -> str:
    if not evaluation.people:
        return "No truth"
    return f"MR {evaluation.log_average_miss_rate:.3f}" if miss_rate else f"AP {evaluation.ap:.3f}"


def adoption_note(session: Session) -> str:
    """Adopting a detector's boxes flatters that detector, so the count goes with the figures."""
    score = session.score
    count = score.adopted_count
    if not count and not score.evaluation(session.runs.shown, original=True):
        return ""
    return f"Edited truth, with {count:,} adopted {'box' if count == 1 else 'boxes'}"


def advice(session: Session) -> str:
    """What to do when there is nothing to score, and otherwise empty."""
    if not session.truth.source:
        return (
            "To see precision and recall, drop a file of truth here, or choose "
            "Import truth in the File menu."
        )
    if not session.runs.shown:
        return "The curve appears when people are detected, or detections are imported."
    evaluation = session.score.evaluation(session.runs.shown)
    if evaluation and not len(evaluation.frames):
        return "The curve appears once a labelled frame has been analysed."
    return ""


def go_to_best_f1(session: Session) -> None:
    if evaluation := session.score.evaluation(session.runs.shown):
        session.runs.set_cutoff(evaluation.best_f1().cutoff)
