"""The observable model behind the window, split by job. It holds no widgets."""

from crowdview.gui.session.session import Session

__all__ = ["Session"]
