owner: inner
port: 0
