"""The data model: cells, masters, submitted notebooks and code analysis."""
