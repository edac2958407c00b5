"""Analyse: why an attempt failed, and the evidence for it."""
