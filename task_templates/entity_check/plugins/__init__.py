"""Finds a tagger's false entities by rule, and reports on it (Sayeed et al. 2010)."""
