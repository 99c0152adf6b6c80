second: b
