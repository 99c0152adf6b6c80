- debug:
    var: size
