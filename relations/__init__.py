"""Relation sets as data, one to a TOML file."""
