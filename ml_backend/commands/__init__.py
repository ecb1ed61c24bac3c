"""Commands that train, run and serve a model."""
