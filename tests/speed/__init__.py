"""SAGE beside its peers and beside bare Python, with a model that answers at once."""
