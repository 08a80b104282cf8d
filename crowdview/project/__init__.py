"""The project file, edits and history. Nothing here needs a window."""

from crowdview.project import commands
from crowdview.project.edit import Edit
from crowdview.project.files import SUFFIX, FootageDiffers, FootageMissing, ProjectInUse, is_project
from crowdview.project.footage_link import fingerprint
from crowdview.project.history import Change
from crowdview.project.project import Project
from crowdview.project.runs import StoredRun, as_truth
from crowdview.project.truth import Truth
from crowdview.project.unnamed import UnnamedProject, unnamed_projects

__all__ = [
    "SUFFIX",
    "Change",
    "Edit",
    "FootageDiffers",
    "FootageMissing",
    "Project",
    "ProjectInUse",
    "StoredRun",
    "Truth",
    "UnnamedProject",
    "as_truth",
    "commands",
    "fingerprint",
    "is_project",
    "unnamed_projects",
]
