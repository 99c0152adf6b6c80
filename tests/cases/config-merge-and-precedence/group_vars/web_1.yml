winner: file
app: {db: {host: h, port: 1}, list: [1]}
