"""Turning the window to a finding."""

import numpy as np

from crowdview.audit.finding import Finding
from crowdview.audit.fixes import Add, Move, tracks_of
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK
from crowdview.draw.scene import Pick
from crowdview.gui.annotate.audit.proposal import with_surroundings
from crowdview.gui.annotate.editor import Editor

_SHARE_OF_VIEW, _SAME_BOX = 0.45, 0.5


def point_at(editor: Editor, finding: Finding) -> None:
    """Both the box and where its fix would put it come into view."""
    session, boxes = editor.session, finding.box[None]
    if isinstance(finding.fix, Move):
        boxes = np.r_[boxes, finding.fix.boxes[finding.frames == finding.frame]]
    session.playhead.seek(finding.frame)
    session.camera.close_in_on(with_surroundings(boxes, session.footage.height), _SHARE_OF_VIEW)
    if session.camera.zoom <= 1 or finding.is_of_whole_file:
        session.camera.fit()
    _select(editor, finding)


def _select(editor: Editor, finding: Finding) -> None:
    """What is in question, so that it can be put right by hand."""
    selection, truth = editor.selection, editor.truth
    selection.clear()
    if truth is None or isinstance(finding.fix, Add) or finding.is_of_whole_file:
        return
    rows = truth.on_frame(finding.frame)
    fit = iou(rows.box, finding.box)
    if fit.max(initial=0) <= _SAME_BOX:
        return
    if (track := int(rows.track[fit.argmax()])) == NO_TRACK:
        editor.session.view.select([Pick("truth", int(rows.id[fit.argmax()]))])
    else:
        selection.select_tracks([*tracks_of(finding.fix), track])
