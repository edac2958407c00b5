"""Finding secrets, and putting placeholders in their place in whatever goes to a model or into a report."""
