#!/usr/bin/python
"""Has its arguments written into it."""

import json

print(json.dumps({"text": json.loads("""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>""")["text"]}))
