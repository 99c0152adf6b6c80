a: parent default
