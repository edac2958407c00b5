"""Uses an application as a person would, for hidden tests. It runs in the sandbox, so it imports nothing of SAGE."""

MACHINE_TROUBLE = 75
"""The driver's exit code when the machine, and not the project, kept the tests from running."""
