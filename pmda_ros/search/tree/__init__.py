"""The tree that all tree planners share."""
