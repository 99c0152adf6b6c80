"""What the stand-ins for `_socket`, `_ssl` and `select` share."""
