"""A project's settings, their versions, and its folder."""
