plugin: constructed
keyed_groups: [{key: colour, prefix: colour}]
