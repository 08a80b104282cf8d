"""What shows the truth: overlays, panels, crops and lanes."""
