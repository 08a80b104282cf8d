"""Follow one person from one box, through the footage and any detections."""
