"""Shapes of answer and starter files that several templates use."""
