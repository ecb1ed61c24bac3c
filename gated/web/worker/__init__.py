"""What a worker's browser talks to."""
