owner: later
