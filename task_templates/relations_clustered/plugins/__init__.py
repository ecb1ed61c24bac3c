"""Moves items and workers between stages, and relabels a data set."""
