"""How the items of a pilot are picked. The plugin that asks experts for them is `gi_plugins.gold.pilot`."""
