"""From detections to tracks: link people over time, carry them through occlusion, rescore."""
