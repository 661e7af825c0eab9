"""A trained generator with its columns: save, load and draw."""
