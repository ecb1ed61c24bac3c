"""The manager's work on a project's labels, tutorial and gold."""
