"""Background work, run in this process or through RQ."""
