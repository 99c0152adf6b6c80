#!/bin/sh
# Starts the cached agent, or asks for it and caches it first. Whoever sends this sets pb_places and pb_names.
#
# It travels as one line in single quotes, through any login shell. So every line ends a command, and
# there is no single quote, backslash or exclamation mark outside comments.
# shellcheck disable=SC2154,SC3067

# Sets pb_folder to the cache in the place $1.
pb_locate() {
  case $1 in
    home) pb_folder=$HOME/.cache/playbox-agents ;;
    *) pb_folder=$1/playbox-agents-${pb_user:=$(id -u)} ;;
  esac;
};

# Another user may have taken the name first.
pb_private() {
  if [ -h "$pb_folder" ]; then return 1; fi;
  [ -d "$pb_folder" ] && [ -O "$pb_folder" ];
};

# Whether the file $1 can be run here and is whole. An agent's name ends with its checksum.
pb_sound() {
  [ -O "$1" ] && [ "$("$1" --checksum 2>/dev/null </dev/null)" = "${pb_name##*-}" ];
};

for pb_place in $pb_places; do
  pb_locate "$pb_place";
  pb_private || continue;
  for pb_name in $pb_names; do
    pb_sound "$pb_folder/$pb_name" && exec "$pb_folder/$pb_name";
  done;
done;

pb_abandon() {
  rm -f "$pb_part";
  exit 1;
};

for pb_place in $pb_places; do
  pb_locate "$pb_place";
  (umask 077; mkdir -p "$pb_folder") 2>/dev/null;
  { pb_private && [ -w "$pb_folder" ]; } || continue;
  echo;
  echo "playbox-agent: send $(uname -sm)";
  read -r pb_name pb_size pb_part || exit 1;
  pb_part=$pb_folder/$pb_part;
  trap pb_abandon HUP PIPE TERM;
  # The second cat takes the rest of the upload if the disk fills up.
  head -c "$pb_size" | (umask 077; cat >"$pb_part"; cat >/dev/null);
  # Part of an agent would crash, and might leave a core.
  if [ "$(wc -c <"$pb_part")" -eq "$pb_size" ] &&
    chmod 700 "$pb_part" && pb_sound "$pb_part" && mv -f "$pb_part" "$pb_folder/$pb_name"; then
    find "$pb_folder" -type f "(" -name "agent-*" -o -name "part-*" ")" -mtime +30 -exec rm -f {} + 2>/dev/null;
    exec "$pb_folder/$pb_name";
  fi;
  rm -f "$pb_part";
done;
echo;
echo "playbox-agent: nowhere"
