"""The experiments of Wang et al. (2014), repeated on public data."""
