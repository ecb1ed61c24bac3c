"""Teaches workers the labels, and screens them before they work."""
