"""What is known of the platform's side: its studies, whose ids are verified, and what was sent to it."""
