#!/bin/sh
case $1 in
  --list) echo '{"db": ["n3"]}' ;;
  --host) echo "{\"own\": \"asked for $2\"}" ;;
esac
