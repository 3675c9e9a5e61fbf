"""Frames, summaries and drawings."""
