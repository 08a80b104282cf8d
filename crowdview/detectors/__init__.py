"""Detectors: what turns pixels into hypotheses. `base` has the protocol, `registry` the list."""
