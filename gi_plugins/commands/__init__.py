"""Commands that work on plain vote files."""
