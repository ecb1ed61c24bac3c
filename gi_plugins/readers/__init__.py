"""Readers of other tools' files, one format to a module."""
