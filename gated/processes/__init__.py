"""Child processes, HTTP servers and logs."""
