"""A net as a graph, and pure functions of it: uses, dependencies, chains and liveness."""
