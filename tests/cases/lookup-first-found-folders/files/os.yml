found_in: files
