"""Saving the frame in view, with its overlays."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from crowdview.core.files import atomic_output
from crowdview.draw.overlays import Overlay
from crowdview.draw.pictures import painted
from crowdview.footage.images import write_image
from crowdview.gui.files.choosing import choose_output
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task


def save_picture(session: Session, overlays: Sequence[Overlay], parent: QWidget) -> None:
    session.playhead.pause()
    still = session.playhead.still
    image = painted(still.image, replace(session.scene(), hover=None), overlays)

    def write(path: Path) -> str:
        with atomic_output(path, replace=True) as scratch:
            write_image(scratch, image)
        return f"Saved {path}."

    def save(path: Path) -> None:
        Task(parent).submit(lambda: write(path), session.notes.say, session.notes.fail)

    name = f"{session.footage.path.resolve().stem}-{still.frame}.png"
    choose_output(parent, "Save this frame", save, name)
