"""One package for each kind of task."""
