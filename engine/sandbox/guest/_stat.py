"""Empty, so that `stat` keeps its own definitions, which are Linux's. WASI's differ."""
