"""What a saved file holds, and how each version of it is opened."""
