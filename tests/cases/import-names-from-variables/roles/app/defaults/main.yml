from_role: a
