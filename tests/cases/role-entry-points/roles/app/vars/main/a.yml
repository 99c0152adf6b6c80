v: first
