"""The plugins that only projects made from a config need."""
