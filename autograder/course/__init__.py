"""The instructor's directory: configuration, assignments, submissions and releases."""
