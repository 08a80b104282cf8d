"""A synthetic plaza with exact truth, so that crowdview has something to show without footage."""

from crowdview.demo.files import DemoFiles, cached_demo, save_demo

__all__ = ["DemoFiles", "cached_demo", "save_demo"]
