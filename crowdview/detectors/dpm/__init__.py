"""The model, features and filters: from pixels to hypotheses."""
