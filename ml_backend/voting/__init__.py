"""Asks other people's models for votes, at the endpoints that the manager names."""
