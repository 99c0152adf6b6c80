a: guest default
