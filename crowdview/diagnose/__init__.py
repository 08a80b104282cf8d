"""Reading traces: why a box is there or missing, what a change did, and runs as tables."""
