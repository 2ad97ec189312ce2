"""Building recurrent nets: the loop, its cells, and layers made of those."""
