"""Orders in which items are put to the crowd, one to a module."""
