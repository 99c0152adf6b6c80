found: here
