side: inventory
only_there: true
