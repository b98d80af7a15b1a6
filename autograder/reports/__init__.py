"""Feedback pages, the class report and the summary of a run."""
