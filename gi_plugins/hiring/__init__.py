"""Lets workers in, measures out their work, pays them and sees them off."""
