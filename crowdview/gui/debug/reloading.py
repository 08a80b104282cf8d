"""Running a plug-in method again, with its code as it now is."""

from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from crowdview.gui.session import Session
from crowdview.gui.widgets import confirm
from crowdview.pipeline.runs import DetectedRun, FrameByFrameRun, Run

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings


def plugin_of(run: Run | None) -> str:
    """The file or entry point whose code made this run, or nothing."""
    if isinstance(run, FrameByFrameRun) and "method code" in run.recipe:
        return str(run.recipe.get("settings", {}).get("method", ""))
    return ""


def reload_method(session: Session, parent: QWidget) -> None:
    """Start a run with the present code of the shown run's method, and any what-if."""
    run = session.runs.shown
    if isinstance(run, DetectedRun):
        settings = session.runs.what_if_of(run) or run.settings
        cutoff = session.runs.cutoff

        def begun(new: DetectedRun) -> None:
            session.runs.set_cutoff(cutoff)
            if new is run:
                session.notes.say(f"{settings.method.name} has not changed.")
            elif run in session.runs.all and not run.analysed_count:
                session.runs.remove(run)  # Its code failed at once.
                session.runs.rename(new, run.name)

        session.detection.start(settings.reloaded, begun=begun)
    elif isinstance(run, FrameByFrameRun) and (name := plugin_of(run)):
        stored = run.recipe["settings"]
        question = (
            f"This run was made by the Python code in\n{name}\n\n"
            "Run that code? It can do anything that you can, so do this only if you trust it."
        )
        confirm(
            parent, question, "Run it", lambda: session.detection.start(lambda: _trusting(stored))
        )


def _trusting(stored: dict[str, Any]) -> "Settings":
    from crowdview.pipeline.settings import Settings

    # The code may no longer have the constants that it had.
    usual = Settings.from_json(stored | {"constants": {}}, trusted=stored["method"])
    return usual.with_fitting_constants(stored.get("constants", {}))
