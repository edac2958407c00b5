"""What a model can do before it replies: read, search, run and edit a copy of the project."""
