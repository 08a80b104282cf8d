"""Saving the frame in view, with its overlays."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from crowdview.draw.overlays import Overlay
from crowdview.draw.pictures import painted
from crowdview.footage.images import write_image
from crowdview.gui.files.writing import ask_and_write
from crowdview.gui.session import Session


def save_picture(session: Session, overlays: Sequence[Overlay], parent: QWidget) -> None:
    session.playhead.pause()
    still = session.playhead.still
    image = painted(still.image, replace(session.scene(), hover=None), overlays)
    name = f"{session.footage.path.resolve().stem}-{still.frame}.png"
    ask_and_write(parent, session, "Save this frame", name, partial(write_image, image=image))
