"""Alembic's entry: runs migrations on the connection that `gated.store.versions` hands over."""

from alembic import context

context.configure(**context.config.attributes, render_as_batch=True)
context.run_migrations()
