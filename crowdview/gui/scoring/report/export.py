"""Saving the plot for print, and the figures as tables."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from crowdview.draw.plots import save_curves
from crowdview.evaluate import writers
from crowdview.evaluate.report import comparison_row
from crowdview.gui.files.writing import ask_and_write
from crowdview.gui.scoring.curves import adoption_note, session_curves
from crowdview.gui.scoring.report.snapshot import Snapshot
from crowdview.gui.session import Session
from crowdview.gui.session.notes import Notes
from crowdview.pipeline.runs import Run


def export_plot(session: Session, parent: QWidget, notes: Notes, suffix: str) -> None:
    curves = [(curve.name, curve.evaluation) for curve in session_curves(session)]
    miss_rate, note = session.score.by_miss_rate, adoption_note(session)
    write = partial(save_curves, curves=curves, miss_rate=miss_rate, note=note)
    ask_and_write(parent, session, "Save the plot", _name(session, f"curves{suffix}"), write, notes)


def export_tables(
    session: Session, parent: QWidget, notes: Notes, suffix: str, baseline: Run | None
) -> None:
    """Those of the run shown, as `crowdview eval` writes them."""
    snapshot, other = Snapshot.of(session, session.runs.shown), Snapshot.of(session, baseline)
    if snapshot is None:
        return
    original = session.score.evaluation(snapshot.run, original=True)
    adopted = session.score.adopted_count

    def write(path: Path) -> None:
        report = snapshot.report(complete=True)
        if original or adopted:
            report |= {"original_truth_ap": original and original.ap, "adopted_boxes": adopted}
        if other and set(other.matches.frames) & set(snapshot.matches.frames):
            compared = comparison_row(snapshot.against(other))
            report["comparison"] = {"baseline": other.run.name} | compared
        if {".csv": True, ".json": False}.get(path.suffix.lower(), suffix == ".csv"):
            writers.write_csv(path, report)
        else:
            path.write_text(writers.as_json(report) + "\n", "utf-8")

    ask_and_write(
        parent, session, "Save the tables", _name(session, f"figures{suffix}"), write, notes
    )


def _name(session: Session, ending: str) -> str:
    return f"{session.footage.path.resolve().stem}-{ending}"
