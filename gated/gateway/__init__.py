"""The web server that annotators reach."""
