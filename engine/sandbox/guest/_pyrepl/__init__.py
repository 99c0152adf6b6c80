"""The interactive prompt is left out of the interpreter, but `pydoc` imports its pager."""
