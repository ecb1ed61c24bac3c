"""Ways to train an extractor, one cited method to a module."""
