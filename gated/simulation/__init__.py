"""Runs simulated crowds, and recorded votes, through the real engine on a scratch copy of a project."""
