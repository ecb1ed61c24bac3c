"""Aggregators: one method to a module, each with `fit(votes)`, which gives every item's label probabilities."""
