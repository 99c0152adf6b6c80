format: 1
modules:
  - name: elf_info
    summary: Tells which processor and which loader a program is built for.
    description: It reads a few hundred bytes, and needs neither `file` nor `readelf` on the host.
    check_mode: true
    parameters:
      path: {type: path, required: true, description: "A 64-bit, little-endian ELF file."}
    returns:
      architecture: As `uname -m` spells it, or `unknown`.
      interpreter: The dynamic loader, or null for a static program.
    examples: |
      - elf_info: {path: /opt/shop/bin/shop}
        register: shop
        failed_when: shop.architecture != ansible_facts.architecture
    needs:
      read: [$path]
