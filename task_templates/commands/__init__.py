"""The commands that serve one template."""
