"""Background work: which jobs a project has, how one is run, and when, in this process or through RQ."""
