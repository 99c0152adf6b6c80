# What `include: [file_attributes]` adds to a module.
mode:
  type: mode
  description: Permissions, in octal (`"0644"`) or symbolic (`u=rw,g+r`) form. An unquoted number without a leading zero is decimal.
owner:
  description: The owning user, by name or number.
group:
  description: The owning group, by name or number.
seuser:
  description: The user part of the SELinux context.
serole:
  description: The role part of the SELinux context.
setype:
  description: The type part of the SELinux context.
selevel:
  description: The level part of the SELinux context.
attributes:
  aliases: [attr]
  description: Inode flags as `chattr` takes them, such as `+i`.
unsafe_writes:
  type: bool
  default: false
  description: Overwrite a file in place where it cannot be replaced atomically, as with a bind mount.
