"""Limit a shared fixture to the parameters that `-k` or a node id selected."""


def list_selected_parameters(request, parameter_name):
    """Return the values of `parameter_name` in the selected tests that use `request`'s fixture."""
    values = (
        item.callspec.params[parameter_name]
        for item in request.session.items
        if item.path == request.path
        and request.fixturename in item.fixturenames
        and hasattr(item, "callspec")
        and parameter_name in item.callspec.params
    )
    return list(dict.fromkeys(values))
