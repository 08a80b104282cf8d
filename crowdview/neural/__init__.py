"""Hugging Face object detectors: pixels to boxes. Only `model` imports PyTorch."""
