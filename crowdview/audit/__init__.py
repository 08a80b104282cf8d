"""Likely errors in truth, and following a person from one box. `ranking.audit` is the way in."""
