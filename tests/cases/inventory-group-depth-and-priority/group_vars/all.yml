file: all
