"""Features, learners, sampling and the server that speaks Label Studio's ML protocol."""
