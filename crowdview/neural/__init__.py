"""Hugging Face object detectors: pixels to boxes. Only `network` imports PyTorch."""
