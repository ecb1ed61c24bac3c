"""Relation sets, one to a TOML file."""
