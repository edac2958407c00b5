"""What a project declares, and what it needs installed."""
