"""What leaves Review: clips, stills and reports."""
