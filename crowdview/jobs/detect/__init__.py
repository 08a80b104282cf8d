"""Detection over many frames."""
