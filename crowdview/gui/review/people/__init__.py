"""People in Review: the gallery, finding similar people, subjects, and correcting who is who."""
