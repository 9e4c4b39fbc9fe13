"""Task files and cost terms, and the Problems that they turn into."""
