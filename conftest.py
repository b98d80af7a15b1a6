# Registered here because tests/conftest.py does not apply to the lessons in notebooks/.
pytest_plugins = ["tests.course.strict_warnings"]
