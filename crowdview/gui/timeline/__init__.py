"""The transport, and lanes of what happens over time."""
