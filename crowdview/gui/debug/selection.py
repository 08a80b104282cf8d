"""The cause behind the selected box."""

from crowdview.diagnose.causes import Cause, Evidence, why_false, why_missed
from crowdview.diagnose.reading import accepted_at
from crowdview.draw.scene import Scene
from crowdview.gui.debug.controller import DebugController
from crowdview.methods.trace import NOBODY


def cause_of_selection(controller: DebugController) -> Cause | None:
    """As far as it is known yet: it grows more exact when the trace and the score maps arrive."""
    scene = controller.scene()
    for pick, row in scene.selected():
        return (_of_truth if pick.kind == "truth" else _of_detection)(controller, scene, row)
    return None


def _evidence(controller: DebugController, scene: Scene) -> Evidence | None:
    if scene.matches is None:
        return None
    if not (controller.findings and controller.settings):
        return Evidence(scene.matches, scene.cutoff)
    heights, maps = controller.settings.heights, controller.findings.maps
    return Evidence(scene.matches, scene.cutoff, controller.trace, heights, maps)


def _of_truth(controller: DebugController, scene: Scene, row: int) -> Cause:
    evidence = _evidence(controller, scene)
    if evidence is None:
        return Cause("Not scored", "This frame is not analysed yet.")
    if scene.missed[row]:
        return why_missed(evidence, row)
    if scene.ignored[row]:
        return Cause("Ignored", "The labels or the protocol leave this box out of the score.")
    return _of_detection(controller, scene, evidence.matches.truth_row.tolist().index(row))


def _of_detection(controller: DebugController, scene: Scene, row: int) -> Cause:
    filled = scene.hypotheses is not None and bool(scene.hypotheses.filled[row])
    if scene.false_alarms[row] and (evidence := _evidence(controller, scene)):
        return why_false(evidence, row, filled)
    found = accepted_at(controller.trace, scene.detections.box[row]) if controller.trace else NOBODY
    return Cause("Detected", f"Its score is {scene.detections.score[row]:.2f}.", found)
