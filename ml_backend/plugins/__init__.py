"""Policies that put a model to work in a project."""
