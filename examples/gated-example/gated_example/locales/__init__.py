"""Catalogues of the sentences that this package shows to workers."""
