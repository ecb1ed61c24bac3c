"""What is done through a platform's API: drafting and publishing a study, approving, and paying bonuses."""
