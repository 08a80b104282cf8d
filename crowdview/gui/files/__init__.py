"""Opening footage, and importing and exporting labels."""
