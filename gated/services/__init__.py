"""What a manager can do. The command line and the console are thin over these."""
