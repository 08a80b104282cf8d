"""One module for each family of errors. Each makes findings from the evidence."""
