"""The plugins that only `elicitation` needs."""
