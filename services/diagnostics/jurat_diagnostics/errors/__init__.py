"""The occurrence store."""
