winner: b
nested: {added: 2}
