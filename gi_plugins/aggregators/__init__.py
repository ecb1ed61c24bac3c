"""Ways to turn votes into labels, one cited method to a module."""
