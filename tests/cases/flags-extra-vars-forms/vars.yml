from_file: [yes, 1]
last: file
