"""The report: a window of curves, errors, breakdowns and comparison, and their export."""
