order: 40
