"""The wiring of the loop, and its routes."""
