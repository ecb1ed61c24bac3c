"""The manager's console. `pages` is its web layer; the other modules hold its queries and actions."""
