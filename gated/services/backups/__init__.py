"""Backups: a ZIP file of a project's folder, in which each store is a SQLite file of one moment."""
