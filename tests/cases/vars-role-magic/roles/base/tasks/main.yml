- debug:
    var: view
