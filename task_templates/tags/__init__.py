"""The controls for Label Studio's tags, one to a module. Each module names its `TagControl` `control`."""
