last: eu-old
