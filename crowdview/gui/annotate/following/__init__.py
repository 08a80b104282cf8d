"""Draw once."""
