"""Likely errors in truth. `ranking.audit` is the way in."""
