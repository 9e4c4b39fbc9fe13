"""The pmda command."""
