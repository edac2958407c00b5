"""Plans and drafts, and what each role of the model is told."""
