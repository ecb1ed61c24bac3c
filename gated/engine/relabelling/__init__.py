"""Changes a project's labels: what an edit means, whom and what it affects, and how the store follows it."""
