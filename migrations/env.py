"""Runs migrations on the connection, and inside the transaction, that `curate.store.migrate` opens."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True, render_as_batch=True)
context.run_migrations()
