"""Frame-exact reading of videos and image folders, and writing clips."""

from crowdview.footage.base import Footage
from crowdview.footage.opening import open_footage
from crowdview.footage.writer import VideoWriter

__all__ = ["Footage", "VideoWriter", "open_footage"]
