"""The plugins that only the `entities-relations` template needs."""
