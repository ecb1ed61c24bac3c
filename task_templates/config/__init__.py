"""The template that is made from a Label Studio labelling config."""
