main: true
