format: 1
modules:
  - name: mount
    aliases: [ansible.posix.mount]
    summary: Mounts or unmounts a file system, and keeps its line in `fstab`.
    description: >-
      A line is known by its mount point, and a swap line by its source too. Other lines keep their bytes.
      If mounting fails, `fstab` is put back as it was.
    check_mode: true
    parameters:
      path:
        type: path
        required: true
        aliases: [name]
        description: The mount point, or `none` for swap.
      state:
        required: true
        choices: [mounted, present, ephemeral, remounted, unmounted, absent, absent_from_fstab]
        description: >-
          `present` and `absent_from_fstab` only edit `fstab`. `mounted` also mounts, making the folder, or remounts
          if the line changed. `absent` removes the line, and if there was one, unmounts and removes the folder.
          `ephemeral`, `remounted` and `unmounted` leave `fstab` alone; the first two always count as a change.
      src:
        type: path
        description: The device, share or folder to mount.
      fstype:
        description: The kind of file system.
      opts:
        description: Mount options, with commas between. Without them the line says `defaults`.
      opts_no_log:
        type: bool
        default: false
        description: Mask `opts` in the task's output.
      boot:
        type: bool
        default: true
        description: If false, `noauto` is added to the options.
      dump:
        default: "0"
        if_null: as_omitted
        description: The line's fifth field.
      passno:
        default: "0"
        if_null: as_omitted
        description: The line's sixth field, which orders checks at boot.
      fstab:
        default: /etc/fstab
        if_null: as_omitted
        description: The file to edit. It is made if need be.
      backup:
        type: bool
        default: false
        description: Keep the old `fstab` beside the new one, under a name with the date.
    required_if:
      - {parameter: state, value: mounted, requires: [src, fstype]}
      - {parameter: state, value: present, requires: [src, fstype]}
      - {parameter: state, value: ephemeral, requires: [src, fstype]}
    returns:
      name: The mount point.
      opts: The options, with `noauto` if it was added.
      backup_file: Where the old `fstab` is kept, or empty.
    examples: |
      - ansible.posix.mount:
          path: /srv/data
          src: LABEL=data
          fstype: ext4
          opts: noatime
          state: mounted
    needs:
      read: [/proc/self/mountinfo, $src]
      write: [$fstab, $path]
      run: [mount, umount, rmdir]

  - name: mount_facts
    aliases: [ansible.builtin.mount_facts]
    summary: Lists what is mounted, and what `fstab` would mount.
    description: >-
      It sets the fact `mount_points`, which maps each mount point to the first line found for it: its `device`,
      `fstype`, `options`, `dump`, `passno`, `uuid`, sizes, and under `ansible_context`, the line and its source.
      It reads Linux's formats, and not those of Solaris or AIX.
    check_mode: true
    parameters:
      sources:
        type: list
        elements: str
        description: >-
          Where to look, in order: a file in the format of `fstab`, `mount` for what `mount_binary` prints, `dynamic`
          for the kernel's list, `static` for `/etc/fstab`, or `all` for those two, which is the default.
      devices:
        type: list
        elements: str
        description: Keep only the mounts whose device matches one of these wildcards.
      fstypes:
        type: list
        elements: str
        description: Keep only the mounts whose kind of file system matches one of these wildcards.
      include_aggregate_mounts:
        type: bool
        description: >-
          Fill the fact `aggregate_mounts` with every line found. If this is not set, a source that has a mount point
          twice brings a warning.
      mount_binary:
        type: raw
        default: mount
        description: The program for the source `mount`, and for `dynamic` where the kernel's list is missing. With null, `dynamic` does without.
      timeout:
        type: float
        description: >-
          The seconds to wait for that program, and for each mount's sizes. Without it, a mount that does not answer
          has no sizes, and brings a warning.
      on_timeout:
        choices: [error, warn, ignore]
        default: error
        description: What happens when `timeout` runs out.
    examples: |
      - ansible.builtin.mount_facts:
          fstypes: [nfs, nfs4]
          timeout: 10
    needs:
      read: [/**]
      run: [mount, $mount_binary, stat, lsblk]
      allow: [facts]
