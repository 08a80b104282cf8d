"""From footage, a detector, a method and the tracker to a run, for every interface."""
