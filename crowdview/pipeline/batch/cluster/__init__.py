"""Detection on Dask distributed: workers make chunks, and the client numbers their tracks."""
