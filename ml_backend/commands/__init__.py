"""Commands that train and run a model on plain files."""
