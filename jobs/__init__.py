"""One file for each thing that SAGE can be asked to do. state/jobs.py lists them."""
