"""Detection in many recordings, here or on a cluster."""
