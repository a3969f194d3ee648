"""Base R's vectors, factors, tables, summaries and file readers."""
