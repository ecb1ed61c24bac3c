"""Named bundles of settings, one to a TOML file."""
