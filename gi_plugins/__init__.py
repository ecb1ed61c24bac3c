"""The built-in policies. Each public module is a plugin, with a section of its name in project.toml."""
