"""The processes behind `gated serve`: the supervisor and the job runner."""
