#!/bin/sh
# WANT_JSON
echo "noise before the result"
echo "{\"first\": $(grep -c 'two words' "$1"), \"again\": $(grep -c '"_ansible_check_mode": false' "$1")}"
