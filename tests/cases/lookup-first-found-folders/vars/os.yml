found_in: vars
