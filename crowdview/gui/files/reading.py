"""Reading a label file for the window, off the interface thread."""

from dataclasses import dataclass

from crowdview.footage import Footage
from crowdview.formats import Imported
from crowdview.gui.session.truth import TruthSource
from crowdview.pipeline.label_files import Choices, needs_person, read_file
from crowdview.pipeline.lookup import LabelLookup
from crowdview.pipeline.runs import ImportedRun


@dataclass(frozen=True)
class Reading:
    choices: Choices
    """With the role settled."""
    imported: Imported
    result: LabelLookup | ImportedRun
    """Truth, or a run."""

    @property
    def needs_person(self) -> bool:
        return needs_person(self.imported.labels)


def read(choices: Choices, footage: Footage, truth: TruthSource | None) -> Reading:
    """With no class known to mean a person, it still reads: see `Reading.needs_person`."""
    like = truth.labels() if truth and choices.role != "truth" else None
    choices, imported = read_file(choices, footage, like)
    if choices.role == "detections":
        return Reading(choices, imported, ImportedRun(choices.path.name, imported.labels))
    return Reading(choices, imported, LabelLookup(imported.labels))
