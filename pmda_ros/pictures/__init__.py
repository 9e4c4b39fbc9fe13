"""Pictures of a run: the live viewer, videos and plots. Each imports its libraries only when it is used."""
