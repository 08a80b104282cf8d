"""The application and its main window, which compose everything else."""
