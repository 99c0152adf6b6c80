last: eu/west
