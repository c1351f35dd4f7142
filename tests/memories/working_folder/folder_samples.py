"""A memory to save, a hook payload, and the checks that these tests share."""

FACT = {"title": "Prices are in cents", "content": "Store prices as integer cents."}
ASKS = 'Repeat the call with the argument "directory"'


def touching(path, tool="Read"):
    return {"tool_name": tool, "tool_input": {"file_path": str(path)}}


def projects(eunoe):
    return {name for (name,) in eunoe.sql("SELECT name FROM projects")}
