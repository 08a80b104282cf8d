"""A finding's proposed fix as one edit, and whether the finding still holds."""

from dataclasses import replace

import numpy as np

from crowdview.audit import fixes
from crowdview.audit.finding import Finding
from crowdview.audit.rows import touching
from crowdview.core.table import BoxTable, Origin
from crowdview.project import commands
from crowdview.project.commands.building import build
from crowdview.project.edit import Edit, RowDiff
from crowdview.project.keyframes import by_track, fewest_keys, needed_keys, without_area
from crowdview.project.truth import Truth

_THINNING = 0.04
"""How far an edge of a new track may stray from what was proposed, as a share of its height."""


def fixed(truth: Truth, fix: fixes.Fix) -> Edit:
    """The edit that applies an audit's fix. Boxes that it places count as adopted."""
    return replace(_edit(truth, fix), label=fixes.describe(fix))


def is_stale(finding: Finding, then: Truth, now: Truth) -> bool:
    """Whether its tracks, or the boxes around it, have changed since it was found in `then`."""
    if then is now:
        return False
    if finding.is_of_whole_file:
        return bool(RowDiff.between(then.boxes.table(), now.boxes.table()))
    tracks = fixes.tracks_of(finding.fix) | {finding.track}
    for old, new in ((then.boxes, now.boxes), (then.outside, now.outside)):
        if RowDiff.between(old.of_tracks(tracks), new.of_tracks(tracks)):
            return True
    diff = RowDiff.between(
        then.boxes.on_frames(finding.frames), now.boxes.on_frames(finding.frames)
    )
    places = [BoxTable.build(finding.frames, finding.boxes)]
    if isinstance(finding.fix, fixes.Move):
        places.append(BoxTable.build(finding.frames, finding.fix.boxes))
    changes = (diff.removed, diff.added)
    return any(len(touching(place, rows)[0]) for place in places for rows in changes)


def _edit(truth: Truth, fix: fixes.Fix) -> Edit:
    match fix:
        case fixes.Add():
            return _added(truth, fix)
        case fixes.Move(rows, boxes):
            return commands.snap(truth, rows, boxes)
        case fixes.Delete(rows):
            return commands.delete(truth, rows)
        case fixes.Exchange(tracks, frame):
            return commands.swap(truth, *tracks, frame)
        case fixes.Merge(rows):
            return commands.merge(truth, rows)
        case fixes.Split(track, frame):
            return commands.split(truth, track, frame)
        case fixes.Retime():
            return _retimed(truth, fix)
        case fixes.Rescale(across, down):
            old, marks, by = (
                truth.boxes.table(),
                truth.outside.table(),
                np.array([across, down] * 2),
            )
            new = replace(old, box=old.box * by, visible_box=old.visible_box * by)
            new = replace(new, attributes=without_area(old.attributes))
            return build(
                truth, "", old.frame[0], (old, new), (marks, replace(marks, box=marks.box * by))
            )


def _added(truth: Truth, fix: fixes.Add) -> Edit:
    track = int(truth.new_tracks(1)[0]) if fix.track is None else fix.track
    rows = BoxTable.build(fix.frames, fix.boxes, track=track)
    keys = rows.take(fewest_keys(rows, truth.step, _THINNING * float(np.median(rows.box[:, 3]))))
    edit = commands.adopt(truth, keys.frame, keys.box, track=track)
    labelled = truth.labels(edit.frames).covered
    if labelled is None or len(labelled) == len(edit.frames):
        return edit
    # Filling in would put a lone box on frames that nobody has labelled, and have them scored.
    return commands.add(truth, rows.frame, rows.box, track=track, fill=False, origin=Origin.ADOPTED)


def _retimed(truth: Truth, fix: fixes.Retime) -> Edit:
    """What would fall before the first frame is dropped."""

    def later(rows: BoxTable) -> BoxTable:
        return replace(rows, frame=rows.frame + fix.offset).take(rows.frame + fix.offset >= 1)

    old, marks, checked = truth.boxes.table(), truth.outside.table(), truth.state.checked
    new = by_track(later(old))
    new = replace(new, keyframe=new.keyframe | needed_keys(new, truth.step))
    every = np.arange(1, fix.frame_count + 1)
    before = every if checked is None else checked
    after = np.intersect1d(np.union1d(before, old.frame) + fix.offset, every)
    state = replace(truth.state, checked=after)
    edit = build(truth, "", new.frame.min(), (old, new), (marks, later(marks)), state)
    return replace(edit, rechecked=np.setxor1d(before, after))
