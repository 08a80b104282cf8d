"""Training the appearance model. It needs the extra that the part network needs."""
