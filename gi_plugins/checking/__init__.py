"""Keeps checking workers while they work, and stops those who fail."""
