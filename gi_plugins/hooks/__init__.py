"""The hooks through which plugins ask things of each other."""
