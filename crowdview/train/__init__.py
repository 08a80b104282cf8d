"""Training, with one package for each detector."""
