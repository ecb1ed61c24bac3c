"""The catalogues of our own sentences: messages.pot, and a .po file for each language."""
