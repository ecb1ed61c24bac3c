"""The Alembic revisions that make and change the ML backend's tables."""
