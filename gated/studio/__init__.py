"""Label Studio: starting it, borrowing its editor and mirroring into it."""
