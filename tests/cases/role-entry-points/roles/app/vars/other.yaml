v: other var
