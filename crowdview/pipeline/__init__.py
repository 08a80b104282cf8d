"""Finding people in one frame, with what the frames around it show."""
