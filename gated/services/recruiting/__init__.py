"""How workers come in: the state of the study, the open link, and what is known of them."""
