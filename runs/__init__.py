"""Starting, resuming, forking and batching runs; the Python API; the words of a verdict."""
