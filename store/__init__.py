"""What SAGE stores: runs, checkpoints, model calls and files."""
