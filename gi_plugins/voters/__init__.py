"""Models as voters, and voters who err together."""
