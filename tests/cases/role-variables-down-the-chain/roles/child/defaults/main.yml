a: child default
c: child default
