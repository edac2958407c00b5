"""Scripts that run in the sandbox, in the environment of a tool. They import nothing of SAGE."""
