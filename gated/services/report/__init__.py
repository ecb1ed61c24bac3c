"""The one-file HTML report of a data set."""
