"""Makes the extra look installed. The stand-in network needs nothing from it."""
