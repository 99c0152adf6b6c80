"""A lookup of the role's own, which reads variables in each of the usual ways."""

from typing import Any

from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any], **options: object) -> list[object]:
        host = variables["inventory_hostname"]
        rendered = [self._templar.template(variables[term]) for term in terms]
        return [*rendered, options, variables["hostvars"][host]["inventory_hostname"], "{{ 6 * 7 }}"]
