"""Reading batches of images from a database."""
