# Values for the parameters of `include: [file_attributes]`.
mode: ["0644", "0600", "755", "0640", 420, 644, "02750", "4755", "1777", "0", "0o640", "u=rw,g=r,o=", "u+x", "a-w", "go-rwx",
       "g+s", "a+X", "u=rwX,go=rX", "o+t", "g=u", "+x", "=r", "ug+rw-x"]
owner: [root, root, other, other, other, other, "4000", "4000", 4000, 4000, 4321, 4321, nobody, nobody, unknown-user]
group: [root, root, other, other, other, other, "4000", "4000", 4000, 4000, 4321, 4321, adm, adm, unknown-group]
attributes: [+A, +d, +d, A]
setype: [etc_t]
