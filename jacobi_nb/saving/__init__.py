"""Writing a model to a file, or to a module of its own."""
