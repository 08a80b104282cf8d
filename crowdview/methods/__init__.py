"""One module per method: from hypotheses to detections, with the trace."""
