"""Monitor: running an attempt, checking it, and ranking it among the others."""
