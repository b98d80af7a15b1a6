"""The code that runs in the fork server and the workers. It has no access to grades."""
