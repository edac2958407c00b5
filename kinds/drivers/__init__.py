"""Scripts that use a project inside the sandbox, on its own Python. They import nothing of SAGE."""
