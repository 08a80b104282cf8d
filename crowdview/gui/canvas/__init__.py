"""The footage with its overlays, the legend, and what the mouse does there."""
