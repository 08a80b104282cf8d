"""Find and check people in crowded surveillance footage."""
