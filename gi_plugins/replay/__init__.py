"""Simulation from a table of real votes: replays them, or fits a crowd to their workers."""
