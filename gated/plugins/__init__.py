"""How plugins are found and ordered, and how they declare settings and keep state."""
