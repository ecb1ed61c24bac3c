"""The plugins `audit` and `target`."""
