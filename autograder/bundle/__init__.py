"""Distribution bundles: a student repository, and a Gradescope autograder."""
