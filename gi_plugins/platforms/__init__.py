"""Recruiting platforms: for each, its rules and a client for its API."""
