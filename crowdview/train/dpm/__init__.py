"""Training the DPM: a latent SVM with hard-negative mining, and the bias split."""
