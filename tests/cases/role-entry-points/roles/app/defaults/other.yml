d: other default
