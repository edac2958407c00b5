"""How a project is started."""
