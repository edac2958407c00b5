"""A project's lock: reading it, installing what it says, and bringing it along when the requirements change."""
