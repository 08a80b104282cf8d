"""Detection for the window, in a worker process."""
