"""Zones, lines, counts and events, worked out from tracks."""
