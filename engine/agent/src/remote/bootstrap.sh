#!/bin/sh
# Starts the cached agent, or asks for it and caches it first. Whoever sends this sets pb_names and pb_python, and
# gives the places for the cache as arguments.
#
# It travels as one quoted line, through any login shell. So every line ends a command, and there is no backslash or
# exclamation mark outside comments.
# shellcheck disable=SC2016,SC2154,SC3067

# Sets pb_folder to the cache in the place $1.
pb_locate() {
  case $1 in
    home) pb_folder=$HOME/.cache/playbox-agents ;;
    /*) pb_folder=$1/playbox-agents-${pb_user:=$(id -u)} ;;
    *) pb_folder=$PWD/$1/playbox-agents-${pb_user:=$(id -u)} ;;
  esac;
};

# Another user may have taken the name first, or be able to swap a folder that leads to it.
pb_private() {
  if [ -h "$pb_folder" ]; then return 1; fi;
  { [ -d "$pb_folder" ] && [ -O "$pb_folder" ]; } || return 1;
  case $pb_place in home | /var/tmp | /tmp | /dev/shm) return 0 ;; esac;
  set -- "${pb_folder%/*}";
  while [ -n "${1%/*}" ]; do set -- "${1%/*}" "$@"; done;
  set -- "$@" -maxdepth 0 "(" -user 0 -o -user "$pb_user" ")" "(" -perm -1000 -o -perm -2 -print -o -prune ")";
  [ -z "$(find -L "$@" -o -print 2>&1)" ];
};

# Whether programs can be run from pb_folder.
pb_allows() (
  pb_probe=$pb_folder/part-$$;
  trap 'rm -f "$pb_probe"' EXIT;
  true >"$pb_probe" && chmod 700 "$pb_probe" && "$pb_probe";
) 2>/dev/null;

# Has pb_loader copy the file $1, or else $2 bytes of the input, to memory, and run it with the other arguments.
pb_load() {
  case $pb_loader in
    perl) exec perl -e '
      ($call, $flags, $path, $size) = splice(@ARGV, 0, 4);
      $file = syscall($call + 0, $label = "playbox-agent", $flags + 0);
      $file >= 0 and open(COPY, ">&=", $file) or exit 1;
      if ($path) { open(SOURCE, "<", $path) or exit 1; $size = -s SOURCE } else { *SOURCE = *STDIN }
      binmode SOURCE; binmode COPY;
      read(SOURCE, $bytes, $size) == $size and syswrite(COPY, $bytes) and exec { "/proc/self/fd/$file" } @ARGV;
      exit 1' "$pb_call" "$pb_flags" "$@" ;;
    *) exec "$pb_loader" -ISc 'import os, sys;
      call, flags, path, size = sys.argv[1:5];
      old = lambda label, flags: __import__("ctypes").CDLL(None).syscall(int(call), label, flags);
      file = getattr(os, "memfd_create", old)(b"playbox-agent", int(flags));
      source = open(path or 0, "rb", closefd=bool(path));
      os.write(file, source.read(int(size) or -1));
      os.execv("/proc/self/fd/%d" % file, sys.argv[5:])' "$pb_call" "$pb_flags" "$@" ;;
  esac;
};

# Finds a Perl or a Python that can run a program from memory.
pb_find_loader() {
  case $pb_loads in yes) return 0 ;; no) return 1 ;; esac;
  # The number of memfd_create.
  case $(uname -m) in x86_64) pb_call=319 ;; aarch64) pb_call=279 ;; arm*) pb_call=385 ;; *) pb_call=-1 ;; esac;
  pb_loads=yes;
  for pb_loader in perl "$pb_python" python3 python /usr/libexec/platform-python /usr/bin/python3.*; do
    # MFD_CLOEXEC, with the MFD_EXEC that newer kernels may ask for and older ones refuse.
    for pb_flags in 17 1; do
      (pb_load /bin/sh 0 sh -c :) >/dev/null 2>&1 </dev/null && return 0;
    done;
  done;
  pb_loads=no;
  return 1;
};

# Becomes the agent in the file $1, in the way that pb_way says.
pb_run() {
  if [ "$pb_way" = file ]; then exec "$@"; fi;
  pb_file=$1;
  shift;
  pb_load "$pb_file" 0 "$pb_name" "$@";
};

# Whether the file $1 can be run here and is whole. An agent's name ends with its checksum.
pb_sound() {
  [ "$(pb_run "$1" --checksum 2>/dev/null </dev/null)" = "${pb_name##*-}" ];
};

pb_ask() {
  echo;
  echo "playbox-agent: send $(uname -sm)";
  read -r pb_name pb_size pb_part || exit 1;
};

pb_abandon() {
  rm -f "$pb_part";
  exit 1;
};

pb_loads=unknown;
for pb_way in file memory; do
  for pb_place in "$@"; do
    pb_locate "$pb_place";
    pb_private || continue;
    for pb_name in $pb_names; do
      [ -O "$pb_folder/$pb_name" ] || continue;
      [ "$pb_way" = file ] || pb_find_loader || continue;
      pb_sound "$pb_folder/$pb_name" && pb_run "$pb_folder/$pb_name";
    done;
  done;
done;

for pb_way in file memory; do
  [ "$pb_way" = file ] || pb_find_loader || break;
  for pb_place in "$@"; do
    pb_locate "$pb_place";
    (umask 077; mkdir -p "$pb_folder") 2>/dev/null;
    { pb_private && [ -w "$pb_folder" ]; } || continue;
    [ "$pb_way" = memory ] || pb_allows || continue;
    pb_ask;
    pb_part=$pb_folder/$pb_part;
    trap pb_abandon HUP PIPE TERM;
    # The second cat takes the rest of the upload if the disk fills up.
    head -c "$pb_size" | (umask 077; cat >"$pb_part"; cat >/dev/null);
    # Part of an agent would crash, and might leave a core.
    if [ "$(wc -c <"$pb_part")" -eq "$pb_size" ] &&
      chmod 700 "$pb_part" && pb_sound "$pb_part" && mv -f "$pb_part" "$pb_folder/$pb_name"; then
      find "$pb_folder" -type f "(" -name "agent-*" -o -name "part-*" ")" -mtime +30 -exec rm -f {} + 2>/dev/null;
      pb_run "$pb_folder/$pb_name";
    fi;
    rm -f "$pb_part";
  done;
done;

if pb_find_loader; then
  pb_ask;
  pb_load "" "$pb_size" "$pb_name";
fi;
echo;
echo "playbox-agent: nowhere"
