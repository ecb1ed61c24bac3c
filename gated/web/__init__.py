"""The gateway: the worker's pages and the manager's console."""
