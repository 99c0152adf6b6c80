"""A lookup whose option comes from a keyword, a variable or `ansible.cfg`."""

from typing import Any

from ansible.plugins.lookup import LookupBase

DOCUMENTATION = """
name: optioned
options:
  colour:
    default: grey
    vars: [{name: optioned_colour}]
    ini: [{section: optioned, key: colour}]
  token:
    default: none
    ini: [{section: optioned, key: token}]
"""


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any], **options: object) -> list[object]:
        self.set_options(var_options=variables, direct=options)
        return [self.get_option(term) for term in terms]
