"""A run's defaults and folder, shared by the commands and `vegan.fit`."""
