"""The built-in policies, grouped by what they govern. A plugin's module is named like its section of project.toml."""
