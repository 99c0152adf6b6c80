value: own
