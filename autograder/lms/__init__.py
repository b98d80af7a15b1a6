"""Import downloads from Canvas, Moodle and Blackboard, and fill their gradebook files."""
