"""Audits and the certificate: an expert measures the labels, and mends them until they reach a target."""
