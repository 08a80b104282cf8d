"""Results kept on disk, and what must be unchanged for them to hold."""
