"""Methods: how one frame's hypotheses become detections, with a trace of each decision."""
