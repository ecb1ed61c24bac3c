"""Ranks the candidate pairs from documents, and estimates how many relations are left among the unasked ones."""
