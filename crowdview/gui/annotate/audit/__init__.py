"""The queue of likely errors, as a part of the Annotate workspace."""

from dataclasses import dataclass
from functools import partial

from crowdview.draw.overlays import Overlay
from crowdview.gui.actions import Action
from crowdview.gui.annotate.audit.card import FindingCard, paint_proposal
from crowdview.gui.annotate.audit.panel import QueuePanel
from crowdview.gui.annotate.audit.queue import TITLE, AuditQueue
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.following import Follower
from crowdview.gui.workspace import Panel


@dataclass(frozen=True)
class Audit:
    """The audit's parts, for the Annotate workspace to lay out."""

    queue: AuditQueue
    panel: Panel
    card: FindingCard
    overlay: Overlay
    actions: list[Action]


def build_audit(editor: Editor, follower: Follower) -> Audit:
    queue, action = AuditQueue(editor, follower), partial(Action, TITLE)
    step = partial(action, enabled=lambda: queue.auditor.is_watched)
    steps = [
        action("Work through the queue", partial(queue.step, 0), ("F7",)),
        step("Next finding", partial(queue.step, 1), ("Down",)),
        step("Previous finding", partial(queue.step, -1), ("Up",)),
    ]
    verdict = partial(action, repeats=False)
    verdicts = [
        # The strip shows one proposal at a time, and this key takes whichever it is.
        verdict(
            "Apply the fix",
            lambda: follower.accept() if follower.offer else queue.apply(),
            ("Enter", "Return"),
            enabled=lambda: follower.offer or queue.can_apply(),
            starts_group=True,
        ),
        verdict("Dismiss the finding", queue.dismiss, ("X",), enabled=queue.can_dismiss),
        verdict(
            "Bring back a dismissed finding",
            queue.bring_back,
            ("Shift+X",),
            enabled=lambda: queue.dismissals.values,
        ),
    ]
    panel = Panel(TITLE, lambda: QueuePanel(queue))
    overlay = partial(paint_proposal, queue)
    return Audit(queue, panel, FindingCard(queue, *verdicts), overlay, [*steps, *verdicts])
