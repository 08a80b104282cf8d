"""Overlays and plots, for the canvas and for exports. Needs no display."""
