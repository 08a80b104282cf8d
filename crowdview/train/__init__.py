"""Training: the latent SVM and the bias split."""
