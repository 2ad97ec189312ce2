"""From a net's definition to a program that can be run."""
