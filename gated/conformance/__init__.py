"""Checks that a template or a control, ours or an outsider's, works with every part of the product."""
