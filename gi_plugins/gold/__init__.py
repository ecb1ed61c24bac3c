"""Looks after the gold itself: draws it, adds to it, and finds what is wrong with it."""
