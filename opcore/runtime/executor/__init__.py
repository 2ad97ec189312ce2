"""The one executor core, which runs a net's chains on any backend."""
