"""Decides how many votes an item gets, and what they come to."""
