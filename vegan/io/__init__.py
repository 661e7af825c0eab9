"""Reading and writing files: tables, images, the model file, and migrations of older ones."""
